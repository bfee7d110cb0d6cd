apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: foo-operator
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: foo-operator
  # Gives job="foo-operator", which tells our controller-runtime series from other operators'.
  jobLabel: app.kubernetes.io/name
  endpoints:
    - port: metrics
      path: /metrics
      interval: 30s
      # The `namespace` of foo_operator_foo_not_ready must stay the Foo's.
      honorLabels: true
