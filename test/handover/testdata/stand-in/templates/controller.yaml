{{- $name := print .Release.Name "-vela-core" }}
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ $name }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "{{ $name }}:manager-rolebinding"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace }}}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {controller.oam.dev/name: vela-core}
spec:
  selector: {matchLabels: {app.kubernetes.io/name: vela-core}}
  template:
    metadata: {labels: {app.kubernetes.io/name: vela-core}}
    spec:
      serviceAccountName: {{ $name }}
      containers:
        - name: {{ .Release.Name }}
          image: {{ .Values.image.repository }}:{{ .Values.image.tag }}
          args:
            - --enable-leader-election
            - --definition-revision-limit=2
            - --use-webhook
            - --webhook-port={{ .Values.webhookService.port }}
            - --webhook-tls-secret={{ .Release.Namespace }}/{{ $name }}-admission
            - --webhook-configuration={{ $name }}-admission
            - --enable-cluster-gateway
            - --cluster-gateway-url={{ .Release.Name }}-cluster-gateway-service:9443
---
apiVersion: v1
kind: Service
metadata: {name: vela-core-webhook}
spec: {type: ExternalName, externalName: 127.0.0.1}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: {{ $name }}-admission}
webhooks:
  - name: componentdefinitions.stand-in.test
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 30
    clientConfig:
      service:
        {namespace: {{ .Release.Namespace }}, name: vela-core-webhook, port: {{ .Values.webhookService.port }}, path: /mutating-core-oam-dev-v1beta1-componentdefinitions}
    rules: [{apiGroups: [core.oam.dev], apiVersions: [v1beta1], resources: [componentdefinitions], operations: [CREATE, UPDATE]}]
