{{- range $name, $data := dict
  "vela-addon-registry" (dict "registries" "{}")
  "component-pod-view" (dict "template" "status: pods: []")
  "service-endpoints-view" (dict "template" "status: endpoints: []")
  "only-their-view" (dict "template" "status: {}")
  "kubevela-cluster-gateway-proxy-config" (dict "config.yaml" "{}")
}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $name }}}
data: {{ toJson $data }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: vela-core-http-deny-default
  labels: {config.oam.dev/type: vela-core-http-deny}
data: {denyHosts: only-theirs.test}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}-cluster-gateway}
spec:
  selector: {matchLabels: {app.kubernetes.io/name: vela-core-cluster-gateway}}
  template:
    metadata: {labels: {app.kubernetes.io/name: vela-core-cluster-gateway}}
    spec:
      serviceAccountName: {{ .Release.Name }}-vela-core
      containers: [{name: gateway, image: gateway}]
      volumes: [{name: config, configMap: {name: kubevela-cluster-gateway-proxy-config}}]
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1alpha1.cluster.core.oam.dev}
spec:
  group: cluster.core.oam.dev
  version: v1alpha1
  groupPriorityMinimum: 2000
  versionPriority: 10
  insecureSkipTLSVerify: false
  caBundle: Cg==
  service: {namespace: {{ .Release.Namespace }}, name: {{ .Release.Name }}-cluster-gateway-service, port: 9443}
