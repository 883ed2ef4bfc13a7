apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: daybreak-viewer
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [daybreak.email]
    resources: [digestcampaigns, digestcampaigns/status]
    verbs: [get, list, watch]
