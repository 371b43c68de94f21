{{- if and .Values.admissionWebhooks.enabled .Values.admissionWebhooks.certManager.enabled }}
{{- include "mizzen.certManagerObjects" (dict
  "root" . "name" (include "mizzen.partName" (list . "admission")) "secret" (include "mizzen.mountedSecret" .)
  "host" (printf "%s.%s.svc" (include "mizzen.webhookService" .) .Release.Namespace) "commonName" "Mizzen webhook CA"
  "authority" (include "mizzen.partName" (list . "webhook-ca")) "bootstrap" (include "mizzen.partName" (list . "self-signed"))
) }}
{{- end }}
