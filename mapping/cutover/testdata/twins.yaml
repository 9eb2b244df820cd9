apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: retail}
spec: {url: https://charts.example.com, secretRef: {name: login}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop, namespace: retail}
spec: {chart: {spec: {chart: shop, version: 1.2.0, sourceRef: {kind: HelmRepository, name: charts}}}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop, namespace: outlet}
spec: {chart: {spec: {chart: shop, version: 1.2.0, sourceRef: {kind: HelmRepository, name: charts, namespace: retail}}}}
