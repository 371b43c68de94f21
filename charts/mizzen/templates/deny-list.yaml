{{- $values := .Values.workflow.httpDeny | default dict }}
{{- with $type := include "mizzen.denyListType" . }}
{{- if and ($values.defaultConfig).enabled (include "mizzen.installs" (list $ "ConfigMap" ($values.defaultConfig).name)) }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ quote $values.defaultConfig.name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "mizzen.labels" $ | nindent 4 }}
    config.oam.dev/type: {{ quote $type }}
data:
  denyHosts: {{ $values.defaultConfig.denyHosts | default list | join "\n" | quote }}
  denyCIDRs: {{ $values.defaultConfig.denyCIDRs | default list | join "\n" | quote }}
{{- end }}
{{- if and $values.installConfigTemplate (include "mizzen.installs" (list $ "ConfigMap" (print "config-template-" $type))) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-template-{{ $type }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "mizzen.labels" $ | nindent 4 }}
    config.oam.dev/catalog: velacore-config
    config.oam.dev/scope: system
  annotations:
    config.oam.dev/alias: Deny list
    config.oam.dev/description: Servers that steps, templates and charts may not reach.
    config.oam.dev/sensitive: "false"
data:
  template: |
    import "strings"

    metadata: {name: {{ quote $type }}, scope: "system", sensitive: false}

    template: {
      outputs: configMap: {
        apiVersion: "v1"
        kind:       "ConfigMap"
        metadata: {name: context.name, namespace: context.namespace, labels: "config.oam.dev/type": {{ quote $type }}}
        data: {for key, entries in parameter {(key): strings.Join(entries, "\n")}}
      }

      parameter: {
        // +usage=Names such as example.com or *.example.com
        denyHosts: *[] | [...=~"^([*][.])?[-.:0-9A-Za-z]+$"]
        // +usage=Addresses, and networks such as 10.1.0.0/16
        denyCIDRs: *[] | [...=~"^[.:0-9A-Fa-f]+(/[0-9]+)?$"]
      }
    }
{{- end }}
{{- end }}
