{{- if .Values.admissionWebhooks.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "mizzen.webhookService" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "mizzen.labels" . | nindent 4 }}
    app.kubernetes.io/component: webhook
spec:
  type: {{ .Values.webhookService.type | default "ClusterIP" }}
  selector:
    {{- include "mizzen.selectorLabels" . | nindent 4 }}
  ports:
    - name: https
      port: {{ include "mizzen.webhookPort" . }}
      targetPort: webhook
{{- end }}
