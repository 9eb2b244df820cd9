# The chart generates a password, and this Application has no rule for it.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
  namespace: argocd
spec:
  project: default
  destination:
    server: https://kubernetes.default.svc
    namespace: retail
  source:
    repoURL: https://charts.example.com
    chart: shop
    targetRevision: 1.2.0
