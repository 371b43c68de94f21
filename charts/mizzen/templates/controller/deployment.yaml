{{- range $id := include "mizzen.shardIDs" . | fromJsonArray }}
{{- with $ }}
{{- $isMaster := eq $id "master" }}
{{- $selector := include "mizzen.selectorOf" (list . $id) }}
{{- $logFolder := include "mizzen.logFolder" . }}
{{- $certificateSecret := ternary (include "mizzen.mountedSecret" .) "" $isMaster }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ ternary (include "mizzen.fullname" .) (include "mizzen.partName" (list . $id)) $isMaster | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- /* KubeVela's tools find its controller by these. */}}
    {{- merge (dict "app.kubernetes.io/name" "vela-core" "controller.oam.dev/name" "vela-core") (include "mizzen.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  {{- if not $isMaster }}
  # An update starts the new pod first, which takes the Lease over, so no Application moves.
  replicas: 1
  {{- else if not (kindIs "invalid" .Values.replicaCount) }}
  replicas: {{ int .Values.replicaCount }}
  {{- end }}
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (fromYaml $selector) (include "mizzen.labels" . | fromYaml) | toYaml | nindent 8 }}
        {{- if and $isMaster ((.Values.externalResources).azure).workloadIdentity }}
        azure.workload.identity/use: "true"
        {{- end }}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/path: /metrics
        prometheus.io/port: {{ include "mizzen.metricsPort" . | quote }}
    spec:
      serviceAccountName: {{ include "mizzen.serviceAccountName" . | quote }}
      securityContext:
        {{- include "mizzen.podSecurityContext" . | nindent 8 }}
      affinity:
        {{- include "mizzen.affinity" (list . (ternary "mizzen.selectorLabels" "mizzen.shardSelectorLabels" $isMaster)) | nindent 8 }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" }}
      {{- with get $.Values $field }}
      {{ $field }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      containers:
        - name: mizzen-core
          image: {{ include "mizzen.image" (list . .Values.image .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            {{- if not $isMaster }}
            - --shard-id={{ $id }}
            {{- end }}
            {{- include "mizzen.args" . | nindent 12 }}
          {{- with .Values.extraEnvs }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          workingDir: /tmp
          # A failed start then shows its cause in `kubectl describe pod`.
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            {{- include "mizzen.securityContext" . | nindent 12 }}
          ports:
            - name: healthz
              containerPort: {{ int .Values.healthCheck.port }}
            - name: metrics
              containerPort: {{ include "mizzen.metricsPort" . }}
            {{- if and $isMaster .Values.admissionWebhooks.enabled }}
            - name: webhook
              containerPort: {{ include "mizzen.webhookPort" . }}
            {{- end }}
          {{- range $probe, $path := dict "livenessProbe" "/healthz" "readinessProbe" "/readyz" }}
          {{ $probe }}:
            {{- mergeOverwrite (dict "httpGet" (dict "path" $path "port" "healthz")) (get $.Values $probe | default dict) | toYaml | nindent 12 }}
          {{- end }}
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          volumeMounts:
            - name: tmp
              mountPath: /tmp
            {{- with $logFolder }}
            - name: logs
              mountPath: {{ quote . }}
            {{- end }}
            {{- if $certificateSecret }}
            - name: certificate
              mountPath: {{ include "mizzen.certificateFolder" . | quote }}
              readOnly: true
            {{- end }}
      volumes:
        - name: tmp
          emptyDir: {}
        {{- if $logFolder }}
        - name: logs
          emptyDir: {}
        {{- end }}
        {{- with $certificateSecret }}
        - name: certificate
          secret:
            secretName: {{ quote . }}
        {{- end }}
{{- end }}
{{- end }}
