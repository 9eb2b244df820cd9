apiVersion: v1
kind: List
items:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd, labels: {harness.io/envRef: production}}
    spec:
      project: default
      source: {repoURL: https://charts.example.com, chart: shop, targetRevision: 1.2.0}
      destination: {server: https://kubernetes.default.svc, namespace: retail}
      ignoreDifferences: [{kind: Secret, name: shop-db, jsonPointers: [/data/password]}]
    status: {health: {status: Progressing}, sync: {status: Synced}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: shop
      namespace: retail
      annotations: {argocd.argoproj.io/tracking-id: "shop:apps/Deployment:retail/shop"}
      labels: {helm.toolkit.fluxcd.io/name: shop, helm.toolkit.fluxcd.io/namespace: retail}
    spec: {replicas: 2}
    status: {replicas: 2, updatedReplicas: 2, availableReplicas: 1}
  - apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {name: shop, namespace: retail}
    status: {conditions: [{type: Ready, status: "True", message: Certificate is up to date}]}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings, namespace: retail}
