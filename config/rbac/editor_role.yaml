# Creating a campaign is as powerful as creating a Pod in its namespace, so this
# role joins only the built-in roles that can do that already.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: daybreak-editor
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [daybreak.email]
    resources: [digestcampaigns]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [daybreak.email]
    resources: [digestcampaigns/status]
    verbs: [get]
