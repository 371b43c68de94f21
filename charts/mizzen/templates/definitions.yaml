{{- /*
The files under definitions/ are read as data, so Helm never interprets their CUE. The label exempts them from the
webhooks, which no pod serves during a first install. They outlast the release, as the Applications that
use them do.
*/}}
{{- $ours := dict
  "namespace" (include "mizzen.definitionNamespace" .)
  "labels" (dict (include "mizzen.builtInLabel" .) "true")
  "annotations" (dict "helm.sh/resource-policy" "keep")
}}
{{- $restrictions := .Values.definitionRestrictions | default dict }}
{{- $overrides := $restrictions.overrides | default dict }}
{{- /* KubeVela's values restrict its component addon, which this chart lacks. */}}
{{- $unused := omit $overrides "addon" }}
{{- range $path, $_ := .Files.Glob "definitions/*.yaml" }}
{{- $definition := $.Files.Get $path | fromYaml }}
{{- $_ := mergeOverwrite $definition.metadata $ours }}
{{- $name := $definition.metadata.name }}
{{- $_ = unset $unused $name }}
{{- with ternary (get $overrides $name) $restrictions.default (hasKey $overrides $name) }}
{{- if and .quota (not (has $definition.kind (list "ComponentDefinition" "TraitDefinition"))) }}
{{- fail (printf "definitionRestrictions gives a quota to the %s %s; only components and traits can have one, under overrides" $definition.kind $name) }}
{{- end }}
{{- $_ = set $definition.spec "restrictions" . }}
{{- end }}
{{- if include "mizzen.installs" (list $ $definition.kind $name) }}
---
{{ toYaml $definition }}
{{- end }}
{{- end }}
{{- with keys $unused }}
{{- fail (printf "definitionRestrictions.overrides has %s, which is no built-in definition" (sortAlpha . | first)) }}
{{- end }}
