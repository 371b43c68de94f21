{{- if .Values.core.metrics.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "mizzen.partName" (list . "metrics") | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "mizzen.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
spec:
  selector:
    {{- include "mizzen.selectorLabels" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ include "mizzen.metricsPort" . }}
      targetPort: metrics
{{- end }}
