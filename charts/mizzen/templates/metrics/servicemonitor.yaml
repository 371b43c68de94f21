{{- if and .Values.core.metrics.enabled .Values.core.metrics.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "mizzen.partName" (list . "metrics") | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- mergeOverwrite (include "mizzen.labels" . | fromYaml) (.Values.core.metrics.serviceMonitor.additionalLabels | default dict) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "mizzen.selectorLabels" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
      interval: 10s
      # A series' namespace label is its Application's, not the controller's.
      honorLabels: true
{{- end }}
