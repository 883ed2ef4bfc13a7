# Put in your own values, or create these Secrets some other way.
apiVersion: v1
kind: Secret
metadata:
  name: forum-db
stringData:
  url: mysql://daybreak:CHANGE-ME@db.example.com/forum
---
apiVersion: v1
kind: Secret
metadata:
  name: forum-smtp
stringData:
  username: forum
  password: CHANGE-ME
