{{/*
The Certificate "name" for "host", kept in "secret". A lasting CA, "authority", signs it, so that renewing it leaves the bundles
as they are. "bootstrap" names the Issuer of that CA, and "root" is $.
*/}}
{{- define "mizzen.certManagerObjects" }}
{{- $root := .root }}
{{- range $part := list
  (list "Certificate" .name (dict "secretName" .secret "dnsNames" (list .host) "issuerRef" (dict "name" .authority)))
  (list "Certificate" .authority (dict
    "secretName" .authority "isCA" true "commonName" .commonName "duration" "87600h0m0s"
    "privateKey" (dict "rotationPolicy" "Never") "issuerRef" (dict "name" .bootstrap)))
  (list "Issuer" .authority (dict "ca" (dict "secretName" .authority)))
  (list "Issuer" .bootstrap (dict "selfSigned" (dict)))
}}
---
apiVersion: cert-manager.io/v1
kind: {{ first $part }}
metadata:
  name: {{ index $part 1 | quote }}
  namespace: {{ $root.Release.Namespace | quote }}
  labels:
    {{- include "mizzen.labels" $root | nindent 4 }}
spec:
  {{- last $part | toYaml | nindent 2 }}
  {{- if and (eq (first $part) "Certificate") $root.Values.admissionWebhooks.certManager.revisionHistoryLimit }}
  revisionHistoryLimit: {{ int $root.Values.admissionWebhooks.certManager.revisionHistoryLimit }}
  {{- end }}
{{- end }}
{{- end }}
