# Needs the Prometheus Operator's CRDs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: daybreak-system
resources:
  - podmonitor.yaml
  - rules.yaml
configMapGenerator:
  - name: daybreak-dashboard
    files: [daybreak.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
