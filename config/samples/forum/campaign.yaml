# A forum on MySQL: each member picks how often and at what hour they hear of
# new topics in the categories that they watch, and reads it in their language.
apiVersion: daybreak.email/v1alpha1
kind: DigestCampaign
metadata:
  name: forum
spec:
  schedule:
    targetHour: 9 # For members without a digest_hour.
  audience:
    urlSecretRef: {name: forum-db, key: url}
    # Counting from the day of joining spreads weekly digests over the week, and needs no record of the last one.
    query: |
      SELECT id, email, username, locale, time_zone, digest_key,
             last_seen_at AS last_active_at,
             digest_every_days = 0 AS unsubscribed,
             banned_at IS NOT NULL AS suspended,
             MOD(DATEDIFF(:local_date, joined_on), GREATEST(digest_every_days, 1)) = 0 AS due,
             digest_hour AS send_hour
      FROM members
    activeWithinDays: 180
  recommender:
    sql:
      # A member's period ends where the lead window opens, so no topic falls between two digests.
      query: |
        SELECT m.id AS user_id, t.id, t.title, t.replies
        FROM members m
        JOIN watches w ON w.member_id = m.id
        JOIN topics t ON t.category_id = w.category_id
        WHERE m.id IN (:ids)
          AND t.created_at >= :target_at - INTERVAL (24 * m.digest_every_days + 6) HOUR
          AND t.created_at < :target_at - INTERVAL 6 HOUR
        ORDER BY t.replies DESC, t.id
    maxItems: 15
  message:
    from: {name: Example Forum, email: digest@forum.example.com}
    subject: 'New on the forum: {{ (index .Items 0).title | decodeEntities }}'
    template:
      configMapRef: {name: forum-template}
    variantColumn: locale
    headers:
      List-Id: '<digest.forum.example.com>'
  unsubscribe:
    link:
      url: 'https://forum.example.com/email/unsubscribe/{{ .User.digest_key }}'
      oneClick: true
  delivery:
    smtp:
      host: smtp.example.com
      credentialsSecretRef: {name: forum-smtp}
