# A web application with a Secret, a Service and an Ingress. Editing the Secret rolls its pods.
apiVersion: v1
kind: Secret
metadata:
  name: web-api
stringData:
  API_KEY: first-key
---
apiVersion: samplecontroller.k8s.io/v1alpha1
kind: Foo
metadata:
  name: web
spec:
  replicas: 2
  template:
    spec:
      containers:
        - name: app
          image: nginx:stable
          ports:
            - {name: http, containerPort: 80}
          envFrom:
            - secretRef: {name: web-api}
          readinessProbe:
            httpGet: {path: /, port: http}
  service:
    spec:
      ports:
        - {port: 80, targetPort: http}
  ingress:
    spec:
      rules:
        - host: web.example.com
          http:
            paths:
              - path: /
                pathType: Prefix
                backend:
                  service: {name: web, port: {number: 80}}
