{{- /* No caBundle is given here, so an upgrade leaves the one that is there alone. */}}
{{- if .Values.admissionWebhooks.enabled }}
{{- $label := include "mizzen.builtInLabel" . | quote }}
{{- $namespace := include "mizzen.definitionNamespace" . | quote }}
{{- $sealed := list }}
{{- if include "mizzen.leastPrivilege" . }}
{{- $sealed = list "applications" "workflows" "policies" }}
{{- end }}
{{- $restricted := ternary (list) (list "workflows" "policies") (eq (toString .Values.featureGates.restrictDefinitionNamespaces) "false") }}
{{- $hasConditions := include "mizzen.hasKubernetes" (list . "1.28") }}
{{- range $verb, $resources := dict
  "mutating" (concat (list "applications" "componentdefinitions") $sealed | uniq)
  "validating" (concat (list "applications" "componentdefinitions" "traitdefinitions" "policydefinitions" "workflowstepdefinitions") $restricted)
}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ title $verb }}WebhookConfiguration
metadata:
  name: {{ include "mizzen.webhookConfiguration" $ | quote }}
  labels:
    {{- include "mizzen.labels" $ | nindent 4 }}
  {{- if $.Values.admissionWebhooks.certManager.enabled }}
  annotations:
    cert-manager.io/inject-ca-from: {{ printf "%s/%s" $.Release.Namespace (include "mizzen.partName" (list $ "admission")) | quote }}
  {{- end }}
webhooks:
  {{- range $resource := $resources }}
  {{- $hook := printf "%s %s" $verb $resource }}
  {{- $version := has $resource (list "workflows" "policies") | ternary "v1alpha1" "v1beta1" }}
  {{- /* Without matchConditions it takes two webhooks to leave out the chart's own definitions. */}}
  {{- range $where := and (hasSuffix "definitions" $resource) (not $hasConditions) | ternary (list "NotIn" "In") (list "") }}
  - name: {{ if eq $where "In" }}system.{{ end }}{{ $resource }}.{{ $verb }}.mizzen.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        namespace: {{ $.Release.Namespace | quote }}
        name: {{ include "mizzen.webhookService" $ | quote }}
        port: {{ include "mizzen.webhookPort" $ }}
        path: /{{ $verb }}-core-oam-dev-{{ $version }}-{{ $resource }}
    rules:
      - apiGroups: [core.oam.dev]
        apiVersions: [{{ $version }}]
        resources: [{{ $resource }}]
        operations: [CREATE, UPDATE]
    failurePolicy: {{ $.Values.admissionWebhooks.failurePolicy | default "Fail" }}
    timeoutSeconds: {{ $.Values.admissionWebhookTimeout | default 10 | int }}
    sideEffects: {{ eq $hook "mutating componentdefinitions" | ternary "NoneOnDryRun" "None" }}
    {{- if and (eq $verb "mutating") (has $resource $sealed) }}
    # The seal must cover what later webhooks change.
    reinvocationPolicy: IfNeeded
    {{- end }}
    {{- if $where }}
    namespaceSelector:
      matchExpressions: [{key: kubernetes.io/metadata.name, operator: {{ $where }}, values: [{{ $namespace }}]}]
    {{- end }}
    {{- if eq $where "In" }}
    objectSelector:
      matchExpressions: [{key: {{ $label }}, operator: DoesNotExist}]
    {{- end }}
    {{- if $hasConditions }}
    matchConditions:
      # A finalizer can be removed while no pod runs.
      - name: not-being-deleted
        {{- if and (eq $hook "mutating applications") (or $.Values.authentication.enabled $sealed) }}
        {{- /* Deletion acts as the recorded identity, so that stays guarded. */}}
        expression: >-
          request.operation == "CREATE" || !has(oldObject.metadata.deletionTimestamp) ||
          (has(object.metadata.annotations) ? object.metadata.annotations : {}) !=
          (has(oldObject.metadata.annotations) ? oldObject.metadata.annotations : {})
          {{- if $sealed }} ||
          {{- /* An unseen edit would break the seal, and so halt the deletion. */}}
          (has(object.spec) ? object.spec : {}) != (has(oldObject.spec) ? oldObject.spec : {})
          {{- end }}
        {{- else }}
        expression: request.operation == "CREATE" || !has(oldObject.metadata.deletionTimestamp)
        {{- end }}
      {{- if hasSuffix "definitions" $resource }}
      # The chart's own definitions are installed and upgraded while no pod runs.
      - name: not-built-in
        expression: request.namespace != {{ $namespace }} || !has(object.metadata.labels) || !({{ $label }} in object.metadata.labels)
      {{- end }}
    {{- end }}
  {{- end }}
  {{- end }}
  {{- /* Without matchConditions, each of the controller's own writes to status would make a call. */}}
  {{- if and (eq $verb "mutating") $hasConditions }}
  - name: status.applications.mutating.mizzen.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        namespace: {{ $.Release.Namespace | quote }}
        name: {{ include "mizzen.webhookService" $ | quote }}
        port: {{ include "mizzen.webhookPort" $ }}
        path: /mutating-core-oam-dev-v1beta1-applications-status
    rules:
      - apiGroups: [core.oam.dev]
        apiVersions: [v1beta1]
        resources: [applications/status]
        operations: [UPDATE]
    # A rollback must not wait for a webhook. The act then shows as unverified.
    failurePolicy: Ignore
    timeoutSeconds: 3
    sideEffects: None
    matchConditions:
      - name: not-the-controller
        expression: request.userInfo.username != {{ printf "system:serviceaccount:%s:%s" $.Release.Namespace (include "mizzen.serviceAccountName" $) | quote }}
  {{- end }}
  {{- if eq $verb "validating" }}
  - name: deliverywindows.validating.mizzen.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        namespace: {{ $.Release.Namespace | quote }}
        name: {{ include "mizzen.webhookService" $ | quote }}
        port: {{ include "mizzen.webhookPort" $ }}
        path: /validating-extensions-mizzen-dev-v1alpha1-deliverywindows
    rules:
      - apiGroups: [extensions.mizzen.dev]
        apiVersions: [v1alpha1]
        resources: [deliverywindows]
        operations: [CREATE, UPDATE]
    # A freeze must not wait for a webhook, and a window with a mistake counts as closed.
    failurePolicy: Ignore
    timeoutSeconds: 3
    sideEffects: None
  {{- range $resource := list "componentdefinitions" "traitdefinitions" "policydefinitions" "workflowstepdefinitions" "definitionrevisions" }}
  {{- /* Built-in definitions are not exempt here: Helm never deletes them, and most Applications use them. */}}
  - name: {{ $resource }}.deleting.mizzen.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        namespace: {{ $.Release.Namespace | quote }}
        name: {{ include "mizzen.webhookService" $ | quote }}
        port: {{ include "mizzen.webhookPort" $ }}
        path: /validating-core-oam-dev-v1beta1-{{ $resource }}
    rules:
      - apiGroups: [core.oam.dev]
        apiVersions: [v1beta1]
        resources: [{{ $resource }}]
        operations: [DELETE]
    failurePolicy: {{ $.Values.admissionWebhooks.failurePolicy | default "Fail" }}
    timeoutSeconds: {{ $.Values.admissionWebhookTimeout | default 10 | int }}
    sideEffects: None
    {{- if $hasConditions }}
    matchConditions:
      # A namespace can be deleted while no pod runs, as happens when it is Mizzen's own.
      - name: not-with-its-namespace
        expression: >-
          !(request.userInfo.username in ["system:serviceaccount:kube-system:namespace-controller", "system:kube-controller-manager"])
    {{- end }}
  {{- end }}
  {{- end }}
{{- end }}
{{- end }}
