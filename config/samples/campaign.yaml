# A daily digest by 08:00 in each reader's zone, through SendGrid, on a broker that the operator runs.
# It needs two Secrets beside it:
#   kubectl create secret generic app-db --from-literal=url=postgres://…
#   kubectl create secret generic sendgrid --from-literal=apiKey=SG.…
apiVersion: daybreak.email/v1alpha1
kind: DigestCampaign
metadata:
  name: daily
spec:
  mode: Shadow # Remove this line to send real mail.
  schedule:
    targetHour: 8
  rateLimits:
    generatePerSecond: 500
    sendPerSecond: 1000
  audience:
    urlSecretRef: {name: app-db, key: url}
    # This is PostgreSQL. MySQL's greatest() is NULL if either time is: see docs/audience.md.
    query: |
      SELECT id, email, time_zone, name, unsubscribe_token,
             greatest(last_visit_at, last_open_at) AS last_active_at,
             digest_off_at IS NOT NULL AS unsubscribed,
             suspended_at IS NOT NULL AS suspended
      FROM users
  recommender:
    http:
      url: 'http://rex.recs.svc/users/{{ .User.id }}/digest'
  message:
    from: {name: Example Reader, email: digest@example.com}
    subject: '{{ (index .Items 0).title | decodeEntities }}'
  unsubscribe:
    link:
      url: 'https://example.com/unsubscribe/{{ .User.unsubscribe_token }}'
  delivery:
    sendgrid:
      apiKeySecretRef: {name: sendgrid, key: apiKey}
