{{- with $certificate := include "mizzen.gatewayCertificate" . }}
{{- with $ }}
{{- $gateway := .Values.multicluster.clusterGateway }}
{{- $name := include "mizzen.gatewayName" . }}
{{- $isMounted := ne $certificate "gateway" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ quote $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "mizzen.gatewayLabels" . | nindent 4 }}
spec:
  replicas: {{ int $gateway.replicaCount }}
  selector:
    matchLabels:
      {{- include "mizzen.gatewaySelectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "mizzen.gatewayLabels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ quote $name }}
      securityContext:
        {{- /* The image names no user. */}}
        {{- mergeOverwrite (dict "runAsNonRoot" true "runAsUser" 65532 "seccompProfile" (dict "type" "RuntimeDefault")) (.Values.podSecurityContext | default dict) | toYaml | nindent 8 }}
      affinity:
        {{- include "mizzen.affinity" (list . "mizzen.gatewaySelectorLabels") | nindent 8 }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" }}
      {{- with get $.Values $field }}
      {{ $field }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      containers:
        - name: cluster-gateway
          image: {{ include "mizzen.image" (list . $gateway.image "") | quote }}
          imagePullPolicy: {{ $gateway.image.pullPolicy }}
          args:
            - --secure-port=9443
            - --secret-namespace={{ .Release.Namespace }}
            - --authorization-always-allow-paths=/healthz,/readyz,/livez,/metrics
            - --feature-gates=ClientIdentityPenetration={{ .Values.authentication.enabled | default false }}
            {{- if .Values.authentication.enabled }}
            - --cluster-gateway-proxy-config=/etc/proxy-config/config.yaml
            {{- end }}
            {{- if not (include "mizzen.hasKubernetes" (list . "1.30")) }}
            # That plugin would hold every request until it has listed a kind which this cluster lacks.
            - --disable-admission-plugins=ValidatingAdmissionPolicy
            {{- end }}
            {{- if $isMounted }}
            - {{ printf "--tls-cert-file=%s/tls.crt" $gateway.secureTLS.certPath | quote }}
            - {{ printf "--tls-private-key-file=%s/tls.key" $gateway.secureTLS.certPath | quote }}
            {{- else }}
            - --cert-dir=/tmp
            {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            {{- include "mizzen.securityContext" . | nindent 12 }}
          ports:
            - name: https
              containerPort: 9443
          readinessProbe:
            httpGet: {scheme: HTTPS, path: /healthz, port: https}
            periodSeconds: 5
          {{- with $gateway.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          volumeMounts:
            - name: tmp
              mountPath: /tmp
            {{- if .Values.authentication.enabled }}
            - name: proxy-config
              mountPath: /etc/proxy-config
            {{- end }}
            {{- if $isMounted }}
            - name: certificate
              mountPath: {{ quote $gateway.secureTLS.certPath }}
              readOnly: true
            {{- end }}
      volumes:
        - name: tmp
          emptyDir: {}
        {{- if .Values.authentication.enabled }}
        - name: proxy-config
          configMap:
            name: {{ quote $name }}
        {{- end }}
        {{- if $isMounted }}
        - name: certificate
          secret:
            secretName: {{ include "mizzen.gatewaySecret" . | quote }}
            items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
        {{- end }}
{{- if .Values.authentication.enabled }}
---
# The gateway acts on a member as its caller. VelaUX's own work, under this group, is done with the member's stored credentials.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ quote $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "mizzen.gatewayLabels" . | nindent 4 }}
data:
  config.yaml: |
    apiVersion: cluster.core.oam.dev/v1alpha1
    kind: ClusterGatewayProxyConfiguration
    spec:
      clientIdentityExchanger:
        rules: [{name: velaux, type: PrivilegedIdentityExchanger, source: {group: "kubevela:ux"}}]
{{- end }}
{{- end }}
{{- end }}
