apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: argobridge
spec:
  generate:
    command: [argobridge, plugin, render]
    args:
    - --config
    - |
      entry: cluster
      file: ""
      projects:
      - default
      repoURL: https://git.example.com/fleet.git
      revision: main
      root: root
