{{- /*
KubeVela's command line and VelaUX evaluate these VelaQL views, and look for them in vela-system only.
The files under views/ are read as data, so Helm never interprets their CUE.
*/}}
{{- $ours := dict "namespace" (include "mizzen.definitionNamespace" .) "labels" (include "mizzen.labels" . | fromYaml) }}
{{- range $path, $_ := .Files.Glob "views/*.yaml" }}
{{- $view := $.Files.Get $path | fromYaml }}
{{- $_ := mergeOverwrite $view.metadata $ours }}
{{- if include "mizzen.installs" (list $ "ConfigMap" $view.metadata.name) }}
---
{{ toYaml $view }}
{{- end }}
{{- end }}
