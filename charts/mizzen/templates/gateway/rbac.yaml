{{- if include "mizzen.gatewayCertificate" . }}
{{- $account := include "mizzen.gatewayName" . }}
{{- $name := printf "%s:%s:cluster-gateway" (include "mizzen.fullname" .) .Release.Namespace }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ quote $account }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "mizzen.gatewayLabels" . | nindent 4 }}
{{- if .Values.rbac.create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ quote $name }}
  labels:
    {{- include "mizzen.gatewayLabels" . | nindent 4 }}
rules:
  # What any aggregated API server needs to check its callers.
  - apiGroups: [authentication.k8s.io, authorization.k8s.io]
    resources: [tokenreviews, subjectaccessreviews]
    verbs: [create]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [admissionregistration.k8s.io, flowcontrol.apiserver.k8s.io]
    resources: ["*"]
    verbs: [get, list, watch]
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [managedclusters]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ quote $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "mizzen.gatewayLabels" . | nindent 4 }}
rules:
  # The members' Secrets. It reads the whole namespace to find them.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch]
{{- range $binding := list
  (list "ClusterRole" $name "")
  (list "Role" $name .Release.Namespace)
  (list "Role" "extension-apiserver-authentication-reader" "kube-system")
}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ first $binding }}Binding
metadata:
  name: {{ printf "%s%s" $name (eq (index $binding 1) $name | ternary "" ":authentication") | quote }}
  {{- with last $binding }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "mizzen.gatewayLabels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ first $binding }}
  name: {{ index $binding 1 | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ quote $account }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- if .Values.authentication.enabled }}
---
# VelaUX puts its users into this group. Without authentication, the gateway would give them all the rights of a member's Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ printf "%s:clients" $name | quote }}
  labels:
    {{- include "mizzen.gatewayLabels" . | nindent 4 }}
rules:
  - apiGroups: [cluster.core.oam.dev]
    resources: [clustergateways/proxy]
    verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ printf "%s:clients" $name | quote }}
  labels:
    {{- include "mizzen.gatewayLabels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ printf "%s:clients" $name | quote }}
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: kubevela:client
{{- end }}
{{- end }}
{{- end }}
