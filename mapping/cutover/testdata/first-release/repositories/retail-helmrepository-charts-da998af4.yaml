# Written by argobridge (b722b4ab4a20169c). Once edited, it is no longer updated.
apiVersion: v1
kind: Secret
metadata:
  labels:
    argocd.argoproj.io/secret-type: repository
  name: retail-helmrepository-charts-da998af4
  namespace: argocd
stringData:
  name: charts
  project: default
  type: helm
  url: https://charts.example.com
