# A blog: everyone gets the day's posts, in the built-in design, through an SMTP
# relay. There is no recommender service, and a day without posts has no mail.
apiVersion: daybreak.email/v1alpha1
kind: DigestCampaign
metadata:
  name: blog
spec:
  schedule:
    targetHour: 7
  audience:
    urlSecretRef: {name: blog-db, key: url}
    query: |
      SELECT id, email, time_zone, token,
             unsubscribed_at IS NOT NULL AS unsubscribed,
             false AS suspended
      FROM subscribers
      WHERE confirmed_at IS NOT NULL
    activeWithinDays: 0 # Subscribers leave no trace of activity.
    defaultTimeZone: Europe/London
  recommender:
    sql:
      # The 24 hours end where the lead window opens, six hours before the
      # target, so no post is missed for being published during generation.
      query: |
        SELECT title, excerpt AS summary, author, 'https://blog.example.com/' || slug AS url
        FROM posts
        WHERE published_at >= CAST(:target_at AS timestamptz) - interval '30 hours'
          AND published_at < CAST(:target_at AS timestamptz) - interval '6 hours'
        ORDER BY published_at DESC
  message:
    from: {name: Example Blog, email: posts@blog.example.com}
    subject: '{{ (index .Items 0).title | decodeEntities }}{{ if gt (len .Items) 1 }}, and {{ sub (len .Items) 1 }} more{{ end }}'
  unsubscribe:
    link:
      url: 'https://blog.example.com/unsubscribe/{{ .User.token }}'
      oneClick: true
  delivery:
    smtp:
      host: smtp.example.com
      credentialsSecretRef: {name: blog-smtp}
