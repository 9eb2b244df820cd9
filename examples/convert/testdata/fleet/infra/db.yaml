apiVersion: v1
kind: Namespace
metadata: {name: infra}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: db, namespace: infra}
spec:
  storageNamespace: flux-system
  chart:
    spec:
      chart: ./charts/db
      reconcileStrategy: Revision
      sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
