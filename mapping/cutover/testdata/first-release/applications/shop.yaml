# Written by argobridge (38bb0568b1897707). Once edited, it is no longer updated.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  annotations:
    argobridge.github.io/helmrelease: retail/shop
  name: shop
  namespace: argocd
spec:
  destination:
    namespace: retail
    server: https://kubernetes.default.svc
  ignoreDifferences:
  - group: apps
    jsonPointers:
    - /spec/template/metadata/annotations/checksum~1secret
    kind: Deployment
    name: shop
    namespace: retail
  - jsonPointers:
    - /data/password
    kind: Secret
    name: shop-db
    namespace: retail
  project: default
  source:
    chart: shop
    helm:
      releaseName: shop
    repoURL: https://charts.example.com
    targetRevision: 1.2.0
  syncPolicy:
    syncOptions:
    - RespectIgnoreDifferences=true
