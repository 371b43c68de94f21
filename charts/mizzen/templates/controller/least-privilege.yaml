{{- $hasAuthors := or .Values.admissionWebhooks.enabled (.Values.leastPrivilege).unsealedServiceAccount }}
{{- if and (include "mizzen.leastPrivilege" .) (not $hasAuthors) (ne (toString .Values.replicaCount) "0") }}
{{- fail "admissionWebhooks.enabled is false, so nothing records who wrote an Application. Set leastPrivilege.unsealedServiceAccount to the account that Applications act as in their namespace, or set leastPrivilege.enabled=false to make whoever may write one a cluster administrator" }}
{{- end }}
{{- if and .Values.rbac.create (include "mizzen.leastPrivilege" .) }}
{{- /* Not the name of the binding to cluster-admin: a binding's role cannot change, so an upgrade must replace it. */}}
{{- $name := printf "%s:%s:least-privilege" (include "mizzen.fullname" .) .Release.Namespace }}
{{- $secretNamespaces := include "mizzen.listOr" (list (.Values.externalResources).secretNamespaces (list "*")) | fromJsonArray }}
{{- $everything := list (dict "apiGroups" (list "*") "resources" (list "*")) }}
{{- $certificate := include "mizzen.partName" (list . "webhook-certificate") }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ quote $name }}
  labels:
    {{- include "mizzen.labels" . | nindent 4 }}
rules:
  # All that an Application delivers or reads goes through these.
  - apiGroups: [""]
    resources: [users, groups, serviceaccounts]
    verbs: [impersonate]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  # What users write.
  - apiGroups: [core.oam.dev]
    resources: [applications, componentdefinitions, traitdefinitions, policydefinitions, workflowstepdefinitions, workloaddefinitions, workflows, policies]
    verbs: [get, list, watch]
  - apiGroups: [cue.oam.dev]
    resources: [packages]
    verbs: [list, watch]
  - apiGroups: [core.oam.dev]
    resources: [applications]
    verbs: [patch]
  - apiGroups: [core.oam.dev]
    resources:
      - applicationrevisions/status
      {{- range list "applications" "componentdefinitions" "traitdefinitions" "policydefinitions" "workflowstepdefinitions" }}
      - {{ . }}/status
      - {{ . }}/finalizers
      {{- end }}
      - definitionrevisions/finalizers
    verbs: [update, patch]
  # The controller's records. ConfigMaps hold schemas, workflow contexts and the reports of policies.
  - apiGroups: [core.oam.dev]
    resources: [applicationrevisions, resourcetrackers, definitionrevisions]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [core.oam.dev]
    resources: [workloaddefinitions]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # To tell that an Application's namespace is being deleted.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  # Its own CRDs, and those of operators.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  # Windows, hooks, operators and their state.
  - apiGroups: [extensions.mizzen.dev]
    resources: [deliverywindows, runtimeextensions]
    verbs: [get, list, watch]
  - apiGroups: [extensions.mizzen.dev]
    resources: [operatorregistrations, operatorinstallations, applicationstates]
    verbs: [get, list, watch, update]
  - apiGroups: [extensions.mizzen.dev]
    resources: [operatorinstallations, applicationstates]
    verbs: [create, delete]
  - apiGroups: [extensions.mizzen.dev]
    resources: [runtimeextensions/status, operatorregistrations/status, operatorinstallations/status]
    verbs: [update]
  # External resources, and what anti-affinity groups are made from.
  - apiGroups: [extensions.mizzen.dev]
    resources: [externalproviders]
    verbs: [get, list, watch]
  - apiGroups: [extensions.mizzen.dev]
    resources: [externalresources]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [extensions.mizzen.dev]
    resources: [vsphereantiaffinities]
    verbs: [get, list, watch, update]
  - apiGroups: [extensions.mizzen.dev]
    resources: [externalresources/status, vsphereantiaffinities/status]
    verbs: [update, patch]
  - apiGroups: [cluster.x-k8s.io, controlplane.cluster.x-k8s.io, infrastructure.cluster.x-k8s.io]
    resources: [clusters, machines, machinedeployments, kubeadmcontrolplanes, vsphereclusters, vspheremachinetemplates, vspherevms]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  {{- if and .Values.admissionWebhooks.enabled (not .Values.admissionWebhooks.certManager.enabled) }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ include "mizzen.webhookConfiguration" . | quote }}]
    verbs: [get, list, watch, patch]
  {{- end }}
  {{- if and .Values.multicluster.enabled .Values.multicluster.metrics.enabled }}
  - apiGroups: [metrics.k8s.io]
    resources: [nodes]
    verbs: [list]
  {{- end }}
  {{- if .Values.multicluster.enabled }}
  # It says in which namespace KubeVela keeps the members' Secrets.
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    resourceNames: [v1alpha1.cluster.core.oam.dev]
    verbs: [list, watch]
  {{- if eq (include "mizzen.gatewayCertificate" .) "own" }}
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    resourceNames: [v1alpha1.cluster.core.oam.dev]
    verbs: [get, update]
  {{- end }}
  # For --cluster-gateway-url. The members' Secrets give as much.
  - apiGroups: [cluster.core.oam.dev]
    resources: [clustergateways/proxy]
    verbs: [get, create, update, patch, delete]
  {{- end }}
  {{- if has "*" $secretNamespaces }}
  # The credentials, inputs and outputs of external resources, the certificates of hooks, saved state, and stored manifests.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update, patch, delete]
  {{- end }}
  # Health and repair are driven by watches of the delivered kinds.
  {{- range include "mizzen.listOr" (list (.Values.leastPrivilege).watch $everything) | fromJsonArray }}
  - apiGroups: {{ toJson .apiGroups }}
    resources: {{ toJson .resources }}
    verbs: [list, watch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ quote $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "mizzen.labels" . | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update]
  # A right to create cannot be narrowed to names.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ include "mizzen.partName" (list . "identity-key") | quote }}]
    verbs: [get]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames:
      - {{ quote $certificate }}
      {{- if eq (include "mizzen.gatewayCertificate" .) "own" }}
      - {{ include "mizzen.gatewaySecret" . | quote }}
      {{- end }}
    verbs: [get, list, watch, update]
{{- $bindings := list (list "ClusterRole" $name "") (list "Role" $name .Release.Namespace) }}
{{- $bindings = append $bindings (list "Role" (printf "%s:operators" $name) (include "mizzen.definitionNamespace" .)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ printf "%s:operators" $name | quote }}
  namespace: {{ include "mizzen.definitionNamespace" . | quote }}
  labels:
    {{- include "mizzen.labels" . | nindent 4 }}
rules:
  - apiGroups: [core.oam.dev]
    resources: [applications]
    verbs: [create, update, delete]
{{- if .Values.multicluster.enabled }}
{{- range $namespace := list (include "mizzen.definitionNamespace" .) .Values.multicluster.gatewayNamespace (include "mizzen.gatewayCertificate" . | empty | ternary "" .Release.Namespace) | compact | uniq }}
{{- $bindings = append $bindings (list "Role" (printf "%s:clusters" $name) $namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ printf "%s:clusters" $name | quote }}
  namespace: {{ quote $namespace }}
  labels:
    {{- include "mizzen.labels" $ | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, patch]
{{- end }}
{{- end }}
{{- range $namespace := without $secretNamespaces "*" }}
{{- $bindings = prepend $bindings (list "Role" (printf "%s:external" $name) $namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ printf "%s:external" $name | quote }}
  namespace: {{ quote $namespace }}
  labels:
    {{- include "mizzen.labels" $ | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update, patch, delete]
{{- end }}
{{- range $binding := $bindings }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ first $binding }}Binding
metadata:
  name: {{ index $binding 1 | quote }}
  {{- with last $binding }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "mizzen.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ first $binding }}
  name: {{ index $binding 1 | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "mizzen.serviceAccountName" $ | quote }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- end }}
