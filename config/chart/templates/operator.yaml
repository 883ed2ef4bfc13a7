{{- $deployment := .Files.Get "files/manager.yaml" | fromYaml }}
{{- $template := $deployment.spec.template }}
{{- $container := first $template.spec.containers }}

{{- $_ := set $deployment.metadata "namespace" .Release.Namespace }}
{{- $_ = set $deployment.spec "replicas" .Values.replicas }}
{{- $_ = set $template.metadata "labels" (merge $template.metadata.labels .Values.podLabels) }}
{{- with .Values.podAnnotations }}{{ $_ = set $template.metadata "annotations" . }}{{ end }}
{{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
  {{- with index $.Values $field }}{{ $_ = set $template.spec $field . }}{{ end }}
{{- end }}

{{- $_ = set $container "image" .Values.image }}
{{- range $container.env }}
  {{- if eq .name "WORKER_IMAGE" }}{{ $_ = set . "value" $.Values.image }}{{ end }}
{{- end }}
{{- with .Values.resources }}{{ $_ = set $container "resources" . }}{{ end }}
{{- with .Values.natsImage }}
  {{- $_ = set $container "args" (append $container.args (print "--nats-image=" .)) }}
{{- end }}
{{- with .Values.watchNamespaces }}
  {{- $_ = set $container "args" (append $container.args (print "--watch-namespaces=" (join "," .))) }}
{{- end }}
{{ toYaml $deployment }}
