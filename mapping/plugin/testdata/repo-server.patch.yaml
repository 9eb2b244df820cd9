apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      automountServiceAccountToken: false
      containers:
      - name: argobridge
        image: "registry.example.com/argobridge:3"
        command: [/var/run/argocd/argocd-cmp-server]
        env:
        - {name: XDG_CACHE_HOME, value: /tmp/cache}
        # The server reads plugin.yaml only when it starts, so a new configuration has to restart the Pod.
        - {name: ARGOBRIDGE_CONFIG_CHECKSUM, value: "680117889feac2b8"}
        resources:
          requests: {cpu: 100m, memory: 512Mi}
        securityContext:
          runAsNonRoot: true
          runAsUser: 999
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
        volumeMounts:
        - {name: var-files, mountPath: /var/run/argocd}
        - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
        - {name: argobridge-config, mountPath: /home/argocd/cmp-server/config/plugin.yaml, subPath: plugin.yaml}
        - {name: argobridge-tmp, mountPath: /tmp}
        - {name: argobridge-token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
      volumes:
      - name: argobridge-config
        configMap: {name: argobridge-plugin}
      - name: argobridge-tmp
        emptyDir: {}
      # Only the sidecar mounts the token, so the repo server itself gains no access to the cluster.
      - name: argobridge-token
        projected:
          sources:
          - serviceAccountToken: {path: token}
          - configMap: {name: kube-root-ca.crt}
