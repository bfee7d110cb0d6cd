apiVersion: v1
kind: Service
metadata:
  name: controller-manager-metrics
  namespace: foo-system
  labels:
    app.kubernetes.io/name: foo-operator
spec:
  # A replica that is not ready is the one whose metrics matter most.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: foo-operator
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
