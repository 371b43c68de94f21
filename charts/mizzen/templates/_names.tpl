{{- define "mizzen.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "mizzen.fullname" -}}
{{- $name := include "mizzen.name" . }}
{{- $derived := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) }}
{{- .Values.fullnameOverride | default $derived | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* The full name with a suffix that is never cut off. Takes (list $ "suffix"). */}}
{{- define "mizzen.partName" -}}
{{- $suffix := last . }}
{{- include "mizzen.fullname" (first .) | trunc (sub 62 (len $suffix) | int) | trimSuffix "-" }}-{{ $suffix }}
{{- end }}

{{- define "mizzen.serviceAccountName" -}}
{{- if and (not .Values.serviceAccount.create) (not .Values.serviceAccount.name) }}
{{- fail "serviceAccount.create is false, so set serviceAccount.name to an account of your own; Mizzen will not make the namespace's default account an administrator" }}
{{- end }}
{{- .Values.serviceAccount.name | default (include "mizzen.fullname" .) }}
{{- end }}

{{- define "mizzen.definitionNamespace" -}}
{{ .Values.systemDefinitionNamespace | default .Release.Namespace }}
{{- end }}

{{/* A Deployment's selector cannot change, so these must stay as they are. */}}
{{- define "mizzen.selectorLabels" -}}
app.kubernetes.io/name: {{ include "mizzen.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "mizzen.labels" -}}
{{ include "mizzen.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* Empty if the cluster is older than a version. Takes (list $ "1.28"). */}}
{{- define "mizzen.hasKubernetes" -}}
{{- if semverCompare (printf ">=%s.0-0" (last .)) (first .).Capabilities.KubeVersion.Version }}true{{ end }}
{{- end }}

{{/* The label value of the ConfigMaps that hold deny lists. An upgrade with --reuse-values may lack the whole section. */}}
{{- define "mizzen.denyListType" -}}
{{- ternary ((.Values.workflow.httpDeny).configTemplateName | default "") "vela-core-http-deny" (hasKey .Values.workflow "httpDeny") }}
{{- end }}

{{/* Empty if omitObjects leaves a definition or ConfigMap to the user. Takes (list $ "Kind" "name"). */}}
{{- define "mizzen.installs" -}}
{{- if not (has (rest . | join "/") ((first .).Values.omitObjects | default list)) }}true{{ end }}
{{- end }}
