{{- if eq (include "mizzen.gatewayCertificate" .) "cert-manager" }}
{{- $secret := include "mizzen.gatewaySecret" . }}
{{- include "mizzen.certManagerObjects" (dict
  "root" . "name" $secret "secret" $secret "host" (include "mizzen.gatewayHost" .) "commonName" "Mizzen gateway CA"
  "authority" (include "mizzen.partName" (list . "gateway-ca")) "bootstrap" (include "mizzen.partName" (list . "gateway-self-signed"))
) }}
{{- end }}
