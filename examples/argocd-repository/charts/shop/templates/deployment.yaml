apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      containers:
        - name: shop
          image: registry.example.com/shop:1
          args: [--log-level={{ .Values.logLevel }}]
          envFrom:
            - secretRef: {name: {{ .Release.Name }}}
