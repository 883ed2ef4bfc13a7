apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: daybreak-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: daybreak-operator}
subjects:
  - {kind: ServiceAccount, name: daybreak-operator, namespace: daybreak-system}
