# A Foo as Kubernetes' sample-controller knows it. With no template it runs the default image.
apiVersion: samplecontroller.k8s.io/v1alpha1
kind: Foo
metadata:
  name: foo-001
spec:
  deploymentName: deploy-foo-001
  replicas: 1
