# Ours.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
spec:
  project: default
  destination: {name: prod, namespace: ns}
  source: {repoURL: 'https://charts.example.com', chart: till, targetRevision: 1.0.0, helm: {valuesObject: {}}}
  # argobridge may replace these rules: 30a54c8c
  ignoreDifferences:
  - kind: Secret # theirs
    name: gone
    jsonPointers: [/a]
  - kind: Secret
    name: login
    namespace: ns
    jsonPointers:
    - /data/password
  # Sync.
  syncPolicy:
    automated: {}
    syncOptions:
    - RespectIgnoreDifferences=true
