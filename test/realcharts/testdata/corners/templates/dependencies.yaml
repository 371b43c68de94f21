# The server admits the first object of each pair only once the second exists.
{{- range $name := ternary (list "first" "second") (list "first") .Values.second }}
---
apiVersion: v1
kind: Pod
metadata: {name: {{ $name }}}
spec: {serviceAccountName: {{ $name }}, containers: [{name: web, image: "web:1"}]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ $name }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: {{ $name }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects: [{kind: ServiceAccount, name: {{ $name }}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: {{ $name }}}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
{{- end }}
