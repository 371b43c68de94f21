{{- define "mizzen.metricsPort" }}8080{{ end }}

{{/* Takes (list $ image "default tag"). */}}
{{- define "mizzen.image" -}}
{{- $image := index . 1 }}
{{- $tag := $image.tag | default (last .) }}
{{- with (first .).Values.imageRegistry }}{{ trimSuffix "/" . }}/{{ end }}
{{- $image.repository }}:{{ ternary $tag (toJson $tag) (kindIs "string" $tag) }}
{{- end }}

{{/* The image names the user, by number. Leaving it out here lets OpenShift choose another. */}}
{{- define "mizzen.podSecurityContext" -}}
{{- $restricted := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") }}
{{- /* Some firewalls let the API server reach pods on 443 alone, which only root may bind without this. */}}
{{- if and .Values.admissionWebhooks.enabled (lt (include "mizzen.webhookPort" . | int) 1024) }}
{{- $_ := set $restricted "sysctls" (list (dict "name" "net.ipv4.ip_unprivileged_port_start" "value" (include "mizzen.webhookPort" .))) }}
{{- end }}
{{- mergeOverwrite $restricted (.Values.podSecurityContext | default dict) | toYaml }}
{{- end }}

{{- define "mizzen.securityContext" -}}
{{- $restricted := dict "readOnlyRootFilesystem" true "allowPrivilegeEscalation" false "capabilities" (dict "drop" (list "ALL")) }}
{{- mergeOverwrite $restricted (.Values.securityContext | default dict) | toYaml }}
{{- end }}

{{/* Takes (list $ "template"), whose labels select the pods to keep apart. */}}
{{- define "mizzen.affinity" -}}
{{- with (first .).Values.affinity }}
{{- toYaml . }}
{{- else -}}
podAntiAffinity:
  preferredDuringSchedulingIgnoredDuringExecution:
    - weight: 100
      podAffinityTerm:
        topologyKey: kubernetes.io/hostname
        labelSelector:
          matchLabels:
            {{- include (last .) (first .) | nindent 12 }}
{{- end }}
{{- end }}

{{/* The folder that needs a volume of its own for the log file to be writable, if any. */}}
{{- define "mizzen.logFolder" -}}
{{- with .Values.logFilePath }}
{{- $folder := ternary . (printf "/tmp/%s" .) (isAbs .) | clean | dir }}
{{- if regexMatch "^/((dev|etc|proc|sys)(/.*)?)?$" $folder }}
{{- fail (printf "logFilePath is %s, and a volume at %s would hide files that Mizzen needs; use a path such as /var/log/mizzen.log" . $folder) }}
{{- end }}
{{- if ne $folder "/tmp" }}{{ $folder }}{{ end }}
{{- end }}
{{- end }}
