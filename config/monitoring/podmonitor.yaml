apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: daybreak
spec:
  namespaceSelector: {any: true}
  selector:
    matchLabels:
      app.kubernetes.io/name: daybreak
  podMetricsEndpoints:
    - port: metrics
      # Keeps the campaign's namespace, which the operator's own would replace.
      honorLabels: true
