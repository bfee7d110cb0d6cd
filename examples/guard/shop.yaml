# Ordinary workloads that share a password. Nothing here knows of the operator. To guard them:
#
#   kubectl label namespace default samplecontroller.k8s.io/guard=true
apiVersion: v1
kind: Secret
metadata:
  name: shop-db
stringData:
  PASSWORD: first-password
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
spec:
  replicas: 2
  minReadySeconds: 1
  selector:
    matchLabels: {app: cart}
  template:
    metadata:
      labels: {app: cart}
    spec:
      containers:
        - name: app
          image: nginx:stable
          envFrom:
            - secretRef: {name: shop-db}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 2
  minReadySeconds: 1
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      containers:
        - name: app
          image: nginx:stable
          envFrom:
            - secretRef: {name: shop-db}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: orders
spec:
  replicas: 1
  minReadySeconds: 1
  serviceName: orders
  selector:
    matchLabels: {app: orders}
  template:
    metadata:
      labels: {app: orders}
    spec:
      containers:
        - name: app
          image: nginx:stable
          envFrom:
            - secretRef: {name: shop-db}
