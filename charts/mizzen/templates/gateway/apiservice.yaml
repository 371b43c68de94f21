{{- /* No caBundle is given here, so an upgrade leaves the one that is there alone. */}}
{{- with $certificate := include "mizzen.gatewayCertificate" . }}
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1alpha1.cluster.core.oam.dev
  labels:
    {{- include "mizzen.gatewayLabels" $ | nindent 4 }}
  {{- if eq $certificate "cert-manager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ printf "%s/%s" $.Release.Namespace (include "mizzen.gatewaySecret" $) | quote }}
  {{- end }}
spec:
  group: cluster.core.oam.dev
  version: v1alpha1
  groupPriorityMinimum: 2000
  versionPriority: 10
  service:
    namespace: {{ $.Release.Namespace | quote }}
    name: {{ include "mizzen.gatewayName" $ | quote }}
    port: {{ int $.Values.multicluster.clusterGateway.port }}
  {{- if eq $certificate "gateway" }}
  insecureSkipTLSVerify: true
  {{- end }}
{{- end }}
