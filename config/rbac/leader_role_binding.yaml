apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: daybreak-leader-election
  namespace: daybreak-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: daybreak-leader-election}
subjects:
  - {kind: ServiceAccount, name: daybreak-operator, namespace: daybreak-system}
