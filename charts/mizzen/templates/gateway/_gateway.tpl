{{- define "mizzen.gatewayName" }}{{ include "mizzen.partName" (list . "cluster-gateway") }}{{ end }}

{{- define "mizzen.gatewaySecret" }}{{ include "mizzen.partName" (list . "cluster-gateway-tls") }}{{ end }}

{{- define "mizzen.gatewayHost" }}{{ include "mizzen.gatewayName" . }}.{{ .Release.Namespace }}.svc{{ end }}

{{/* Who makes the gateway's certificate: own, cert-manager or gateway. It is empty if no gateway is installed. */}}
{{- define "mizzen.gatewayCertificate" -}}
{{- $gateway := .Values.multicluster.clusterGateway | default dict }}
{{- if not (and .Values.multicluster.enabled $gateway.enabled) }}
{{- else if not $gateway.secureTLS.enabled }}gateway
{{- else if $gateway.secureTLS.certManager.enabled }}cert-manager
{{- else }}own
{{- end }}
{{- end }}

{{/* vela top finds the gateway by this name. */}}
{{- define "mizzen.gatewaySelectorLabels" -}}
app.kubernetes.io/name: vela-core-cluster-gateway
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/part-of: mizzen
{{- end }}

{{- define "mizzen.gatewayLabels" -}}
{{- merge (include "mizzen.gatewaySelectorLabels" . | fromYaml) (include "mizzen.labels" . | fromYaml) | toYaml }}
{{- end }}
