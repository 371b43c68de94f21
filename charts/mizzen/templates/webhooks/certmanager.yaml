{{- if and .Values.admissionWebhooks.enabled .Values.admissionWebhooks.certManager.enabled }}
{{- $bootstrap := include "mizzen.partName" (list . "self-signed") }}
{{- $authority := include "mizzen.partName" (list . "webhook-ca") }}
{{- $host := printf "%s.%s.svc" (include "mizzen.webhookService" .) .Release.Namespace }}
{{- /* A lasting CA signs the served certificate, so that renewing the latter leaves the bundles as they are. */}}
{{- range $part := list
  (list "Certificate" (include "mizzen.partName" (list . "admission")) (dict
    "secretName" (include "mizzen.mountedSecret" .) "dnsNames" (list $host) "issuerRef" (dict "name" $authority)))
  (list "Certificate" $authority (dict
    "secretName" $authority "isCA" true "commonName" "Mizzen webhook CA" "duration" "87600h0m0s"
    "privateKey" (dict "rotationPolicy" "Never") "issuerRef" (dict "name" $bootstrap)))
  (list "Issuer" $authority (dict "ca" (dict "secretName" $authority)))
  (list "Issuer" $bootstrap (dict "selfSigned" (dict)))
}}
---
apiVersion: cert-manager.io/v1
kind: {{ first $part }}
metadata:
  name: {{ index $part 1 | quote }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "mizzen.labels" $ | nindent 4 }}
spec:
  {{- last $part | toYaml | nindent 2 }}
  {{- if and (eq (first $part) "Certificate") $.Values.admissionWebhooks.certManager.revisionHistoryLimit }}
  revisionHistoryLimit: {{ int $.Values.admissionWebhooks.certManager.revisionHistoryLimit }}
  {{- end }}
{{- end }}
{{- end }}
