{{- /* The files under definitions/ are read as data, so Helm never interprets their CUE. */}}
{{- $namespace := .Values.systemDefinitionNamespace | default .Release.Namespace }}
{{- range $path, $_ := .Files.Glob "definitions/*.yaml" }}
{{- $definition := $.Files.Get $path | fromYaml }}
{{- $_ := set $definition.metadata "namespace" $namespace }}
---
{{ toYaml $definition }}
{{- end }}
