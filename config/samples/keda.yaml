# Scales the send role of the campaign default/daily on its backlog. Leave spec.workers.send.replicas unset.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: daily-send
spec:
  scaleTargetRef: {name: daily-send}
  minReplicaCount: 1
  maxReplicaCount: 8 # More replicas cannot pass spec.rateLimits.
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring.svc:9090
        query: max(daybreak_stage_backlog_events{namespace="default", campaign="daily", stage="send"})
        threshold: "200" # Chunks that are due, per replica.
