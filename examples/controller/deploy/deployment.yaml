apiVersion: v1
kind: Namespace
metadata:
  name: argobridge
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: argobridge, namespace: argobridge}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: argobridge, namespace: argobridge}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: argobridge}
  template:
    metadata:
      labels: {app.kubernetes.io/name: argobridge}
    spec:
      serviceAccountName: argobridge
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: argobridge-controller
          args: [controller, run, --leader-elect]
          env:
            - {name: GOMEMLIMIT, value: 800MiB}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 2Gi} # 1 GiB for the controller, and 512 MiB for each of its two workers
          livenessProbe:
            httpGet: {path: /healthz, port: 8081}
          readinessProbe:
            httpGet: {path: /readyz, port: 8081}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp} # for SSH known hosts
      volumes:
        - {name: tmp, emptyDir: {}}
