apiVersion: v1
kind: Secret
metadata:
  name: database
stringData:
  url: sqlite:/data/readers.db
---
apiVersion: v1
kind: Secret
metadata:
  name: sendgrid
stringData:
  apiKey: SG.sample
---
apiVersion: v1
kind: Secret
metadata:
  name: unsubscribe-keys
stringData:
  sample: this-key-is-public-so-never-use-it-for-real-readers
---
apiVersion: daybreak.email/v1alpha1
kind: DigestCampaign
metadata:
  name: quickstart
spec:
  schedule:
    targetHour: 8
    # Short enough to watch. The defaults are 6h and 1h.
    leadWindow: 2m
    deliveryWindow: 1m
  shards: 4
  audience:
    urlSecretRef: {name: database, key: url}
    query: SELECT id, email, name, time_zone, last_active_at, unsubscribed, suspended FROM users
  recommender:
    http:
      batchURL: http://sample:8025/digests
  message:
    from: {name: Example Reader, email: digest@example.com}
    subject: '{{ (index .Items 0).title | decodeEntities }}'
  unsubscribe:
    builtin:
      baseURL: http://localhost:8025 # Where `kubectl port-forward` puts the inbox.
      signingKeysSecretRef: {name: unsubscribe-keys}
  delivery:
    sendgrid:
      apiKeySecretRef: {name: sendgrid, key: apiKey}
      endpoint: http://sample:8025
  writeBack:
    urlSecretRef: {name: database, key: url}
    onUnsubscribed: UPDATE users SET unsubscribed = true WHERE id = :id
  nats:
    managed: {storage: 1Gi}
  # Only SQLite needs this section: every role mounts the file, so all run on the node that has it.
  workers:
    shard: &reader
      volumes: [{claimName: readers, mountPath: /data, readOnly: true}]
      fsGroup: 65532 # Whichever Pod mounts the volume first decides who may write to it.
      labels: &labels {mounts: readers}
      affinity: &affinity
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: *labels}}
    generate: *reader
    send: *reader
    feedback:
      volumes: [{claimName: readers, mountPath: /data}]
      fsGroup: 65532
      labels: *labels
      affinity: *affinity
