apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: example
  namespace: flux-system
spec:
  interval: 1h
  url: https://charts.example.com
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: shop
  namespace: retail
spec:
  interval: 10m
  chart:
    spec:
      chart: shop
      version: 1.2.0
      sourceRef: {kind: HelmRepository, name: example, namespace: flux-system}
  driftDetection:
    mode: enabled
  values:
    replicas: 2
