{{- $certificate := include "mizzen.gatewayCertificate" . }}
{{- if and $certificate .Values.multicluster.clusterGateway.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "mizzen.gatewayName" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- mergeOverwrite (include "mizzen.gatewayLabels" . | fromYaml) (.Values.multicluster.clusterGateway.serviceMonitor.additionalLabels | default dict) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "mizzen.gatewaySelectorLabels" . | nindent 6 }}
  endpoints:
    - port: https
      scheme: https
      tlsConfig:
        {{- if eq $certificate "gateway" }}
        insecureSkipVerify: true
        {{- else }}
        serverName: {{ include "mizzen.gatewayHost" . | quote }}
        ca:
          secret: {name: {{ include "mizzen.gatewaySecret" . | quote }}, key: {{ eq $certificate "own" | ternary "ca" "ca.crt" }}}
        {{- end }}
{{- end }}
