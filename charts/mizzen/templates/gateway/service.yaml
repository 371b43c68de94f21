{{- if include "mizzen.gatewayCertificate" . }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "mizzen.gatewayName" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "mizzen.gatewayLabels" . | nindent 4 }}
spec:
  selector:
    {{- include "mizzen.gatewaySelectorLabels" . | nindent 4 }}
  ports:
    - name: https
      port: {{ int .Values.multicluster.clusterGateway.port }}
      targetPort: https
{{- end }}
