apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: values}
    data:
      values: {{ toJson .Values | quote }}
      large: "{{ .Values.large }} {{ kindOf .Values.large }}"
      service: {{ .Release.Service }}
      kubernetes: {{ .Capabilities.KubeVersion.Version }}
      scale: "{{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }} {{ .Capabilities.APIVersions.Has "apps/v1/Scale" }}"
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}
---
apiVersion: v1
kind: Secret
metadata: {name: passwords}
data:
  drawn: {{ randAlpha 20 | b64enc }}
  kept: {{ dig "data" "kept" (randAlpha 20 | b64enc) (lookup "v1" "Secret" .Release.Namespace "passwords") }}
