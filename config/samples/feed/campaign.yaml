# A feed: a ranking service returns only post ids, which are filled in at the
# time of sending, so a post deleted overnight is left out. SendGrid delivers,
# and keeps the list of who has unsubscribed through the mail.
apiVersion: daybreak.email/v1alpha1
kind: DigestCampaign
metadata:
  name: feed
spec:
  schedule:
    targetHour: 8
  shards: 64
  rateLimits:
    generatePerSecond: 200
    sendPerSecond: 1000
  audience:
    urlSecretRef: {name: feed-db, key: url}
    query: |
      SELECT id, email, first_name, time_zone,
             last_visit_at AS last_active_at,
             NOT wants_digest AS unsubscribed,
             blocked AS suspended
      FROM accounts
  recommender:
    http:
      # It answers {"data": [{"post_id": "…"}, …]}. Asking for more than maxItems leaves spares.
      url: http://ranker.feed.svc/feed
      body: '{"user_id": {{ json .User.id }}, "limit": 10}'
      itemsPath: data
      headersSecretRef: {name: feed-ranker}
    itemQuery:
      idPath: post_id
      query: |
        SELECT id, title, source, read_time FROM posts WHERE id IN (:ids) AND deleted_at IS NULL
    minItems: 3
    maxItems: 5
  message:
    from: {name: Example Feed, email: digest@feed.example.com}
    subject: '{{ (index .Items 0).title | decodeEntities }}'
    template:
      configMapRef: {name: feed-template}
  unsubscribe:
    sendgridGroupID: 1234
  delivery:
    sendgrid:
      apiKeySecretRef: {name: feed-sendgrid, key: apiKey}
      categories: [digest]
