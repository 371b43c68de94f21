{{- if .Values.rbac.create }}
{{- $name := printf "%s:%s:template-reader" (include "mizzen.fullname" .) .Release.Namespace }}
# VelaUX puts the users of its cloud shell into this group, so that their command line can read views and schemas.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ quote $name }}
  namespace: {{ include "mizzen.definitionNamespace" . | quote }}
  labels:
    {{- include "mizzen.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ quote $name }}
  namespace: {{ include "mizzen.definitionNamespace" . | quote }}
  labels:
    {{- include "mizzen.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ quote $name }}
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: template-reader
{{- end }}
