apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
  namespace: argocd
  labels:
    harness.io/serviceRef: web-shop # a dash fails without a message
    harness.io/envRef: prod
spec:
  project: retail
  source: {repoURL: https://git.example.com/retail/web-shop.git, path: .}
  destination: {server: https://kubernetes.default.svc, namespace: retail}
---
apiVersion: v1
kind: Secret
metadata:
  name: web-shop
  namespace: argocd
  labels: {argocd.argoproj.io/secret-type: repository}
stringData: {name: web-shop, project: retail, url: https://git.example.com/retail/web-shop.git}
---
apiVersion: v1
kind: Service
metadata: {name: argocd-redis-ha-haproxy, namespace: argocd}
---
apiVersion: v1
kind: Service
metadata: {name: argocd-repo-server, namespace: argocd}
