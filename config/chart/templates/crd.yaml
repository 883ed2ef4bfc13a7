{{- if .Values.installCRD }}
{{- $crd := .Files.Get "files/daybreak.email_digestcampaigns.yaml" | fromYaml }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
{{ toYaml $crd }}
{{- end }}
