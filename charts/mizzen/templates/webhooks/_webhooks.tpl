{{- define "mizzen.builtInLabel" }}mizzen.dev/built-in{{ end }}

{{- define "mizzen.webhookPort" }}{{ .Values.webhookService.port | default 9443 | int }}{{ end }}

{{- define "mizzen.webhookService" }}{{ include "mizzen.partName" (list . "webhook") }}{{ end }}

{{- define "mizzen.webhookConfiguration" }}{{ include "mizzen.partName" (list . "admission") }}{{ end }}

{{- define "mizzen.certificateFolder" -}}
{{ .Values.admissionWebhooks.certificate.mountPath | default "/etc/k8s-webhook-certs" }}
{{- end }}

{{/* The Secret that the pod mounts. It is empty when Mizzen makes its own certificate, or serves no webhooks. */}}
{{- define "mizzen.mountedSecret" -}}
{{- $w := .Values.admissionWebhooks }}
{{- if and $w.enabled (or $w.certManager.enabled $w.certificate.secretName (eq (toString $w.patch.enabled) "false")) }}
{{- $w.certificate.secretName | default (include "mizzen.partName" (list . "admission")) }}
{{- end }}
{{- end }}

{{/* Flags by name, as JSON. */}}
{{- define "mizzen.webhookFlags" -}}
{{- $flags := dict "use-webhook" true "webhook-port" (include "mizzen.webhookPort" .) }}
{{- if include "mizzen.mountedSecret" . }}
{{- $_ := set $flags "webhook-cert-dir" (include "mizzen.certificateFolder" .) }}
{{- else }}
{{- $_ := set $flags "webhook-cert-secret" (printf "%s/%s" .Release.Namespace (include "mizzen.partName" (list . "webhook-certificate"))) }}
{{- end }}
{{- /* The bundles have one writer: cert-manager's injector, or else Mizzen. */}}
{{- if not .Values.admissionWebhooks.certManager.enabled }}
{{- $_ := set $flags "webhook-configuration" (include "mizzen.webhookConfiguration" .) }}
{{- end }}
{{- toJson $flags }}
{{- end }}
