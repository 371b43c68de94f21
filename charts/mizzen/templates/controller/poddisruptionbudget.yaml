{{- if dig "enabled" true (.Values.podDisruptionBudget | default dict) }}
{{- $budgets := dict (include "mizzen.fullname" .) "mizzen.selectorLabels" }}
{{- if gt (include "mizzen.shardCount" . | int) 1 }}
{{- $_ := set $budgets (include "mizzen.partName" (list . "shards")) "mizzen.shardSelectorLabels" }}
{{- end }}
{{- range $name, $selector := $budgets }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ quote $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "mizzen.labels" $ | nindent 4 }}
spec:
  # Unlike minAvailable, this never blocks a drain for good, even with one replica.
  maxUnavailable: 1
  {{- if include "mizzen.hasKubernetes" (list $ "1.27") }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  {{- end }}
  selector:
    matchLabels:
      {{- include $selector $ | nindent 6 }}
{{- end }}
{{- end }}
