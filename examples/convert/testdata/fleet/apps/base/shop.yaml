apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop}
spec:
  chart:
    spec:
      chart: shop
      version: 1.2.0
      sourceRef: {kind: HelmRepository, name: example, namespace: flux-system}
  values:
    replicas: ${REPLICAS}
  commonMetadata:
    annotations: {team: retail}
  postRenderers:
    - kustomize:
        images: [{name: registry.example.com/shop, newName: mirror.example.com/shop}]
    - kustomize:
        patches:
          - target: {kind: Deployment}
            patch: |
              - {op: add, path: /spec/minReadySeconds, value: 5}
