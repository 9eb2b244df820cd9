# Written by argobridge (fa85229b2afd65d5). Once edited, it is no longer updated.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- applications/shop.yaml
- repositories/retail-helmrepository-charts-da998af4.yaml
