{{- /* A misspelt entry of omitObjects would have Helm overwrite the very object that it was to spare. */}}
{{- $denyLists := list ((.Values.workflow.httpDeny).defaultConfig).name (print "config-template-" (include "mizzen.denyListType" .)) }}
{{- range .Values.omitObjects }}
{{- $file := printf "definitions/%s-%s.yaml" (dir . | trimSuffix "Definition" | lower) (base .) }}
{{- $isConfigMap := eq (dir .) "ConfigMap" }}
{{- if $isConfigMap }}
{{- $file = printf "views/%s.yaml" (base .) }}
{{- end }}
{{- if not (or ($.Files.Get $file) (and $isConfigMap (has (base .) $denyLists))) }}
{{- fail (printf "omitObjects has %s, which this chart does not install" .) }}
{{- end }}
{{- end }}
