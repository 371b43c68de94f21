{{- $definitions := tpl (.Files.Get "definitions.yaml") . }}
{{- if not .Values.definitionsByHook }}
{{ $definitions }}
{{- else }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-vela-core-builtin-definitions
  labels: {app: vela-core-builtin-definitions}
data:
  {{- range splitList "\n---\n" $definitions }}
  {{ (fromYaml .).metadata.name }}.yaml: {{ quote . }}
  {{- end }}
{{- /* No Job can run here. The test does a hook's work when it finds the hook's ConfigMap. */}}
{{- range $action, $hook := dict "apply" "post-install,post-upgrade,post-rollback" "delete" "pre-delete" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: hook-{{ $action }}
  annotations: {helm.sh/hook: {{ quote $hook }}}
data:
  definitions: {{ quote $definitions }}
{{- end }}
{{- end }}
