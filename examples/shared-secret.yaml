# Three applications share a database password. A change goes to `canary` (wave 0) first, and on to
# the others (wave 1) only if it proves healthy there.
#
# The times are short so that you can watch. In production start from the defaults, 5 s and 60 s.
apiVersion: v1
kind: Secret
metadata:
  name: database
stringData:
  PASSWORD: first-password
---
apiVersion: samplecontroller.k8s.io/v1alpha1
kind: Foo
metadata:
  name: canary
spec:
  replicas: 2
  rollout: {wave: 0, minReadySeconds: 1, soakSeconds: 5}
  template:
    spec:
      containers:
        - name: app
          image: nginx:stable
          envFrom:
            - secretRef: {name: database}
---
apiVersion: samplecontroller.k8s.io/v1alpha1
kind: Foo
metadata:
  name: checkout
spec:
  replicas: 2
  rollout: {wave: 1, minReadySeconds: 1, soakSeconds: 5}
  template:
    spec:
      containers:
        - name: app
          image: nginx:stable
          envFrom:
            - secretRef: {name: database}
---
apiVersion: samplecontroller.k8s.io/v1alpha1
kind: Foo
metadata:
  name: storefront
spec:
  replicas: 2
  rollout: {wave: 1, minReadySeconds: 1, soakSeconds: 5}
  template:
    spec:
      containers:
        - name: app
          image: nginx:stable
          envFrom:
            - secretRef: {name: database}
