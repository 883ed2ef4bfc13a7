# Put in your own values, or create these Secrets some other way.
apiVersion: v1
kind: Secret
metadata:
  name: blog-db
stringData:
  url: postgres://daybreak:CHANGE-ME@db.example.com/blog
---
apiVersion: v1
kind: Secret
metadata:
  name: blog-smtp
stringData:
  username: blog
  password: CHANGE-ME
