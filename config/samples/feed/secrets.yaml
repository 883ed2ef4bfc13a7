# Put in your own values, or create these Secrets some other way.
apiVersion: v1
kind: Secret
metadata:
  name: feed-db
stringData:
  url: postgres://daybreak:CHANGE-ME@db.example.com/feed
---
apiVersion: v1
kind: Secret
metadata:
  name: feed-ranker
stringData:
  Authorization: Bearer CHANGE-ME
---
apiVersion: v1
kind: Secret
metadata:
  name: feed-sendgrid
stringData:
  apiKey: SG.CHANGE-ME
