apiVersion: v1
kind: ServiceAccount
metadata:
  name: daybreak-operator
  namespace: daybreak-system
