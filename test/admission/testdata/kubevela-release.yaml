# What a first install of KubeVela's chart gives its controller with authentication.enabled, as far as certificates go.
# The Services lead to loopback, and the test fills in the ports.
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: vela-system, name: core}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: core}
rules:
  - {apiGroups: [core.oam.dev], resources: ["*"], verbs: ["*"]}
  - {apiGroups: ["", coordination.k8s.io], resources: [configmaps, events, leases], verbs: ["*"]}
  - {apiGroups: [""], resources: [users, groups, serviceaccounts], verbs: [impersonate]}
  - {apiGroups: [""], resources: [namespaces, secrets, services], verbs: [get, list, watch]}
  - {apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [get, list, watch, update]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations], verbs: [get, list, watch]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [kubevela-vela-core-admission]
    verbs: [update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: core}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: core}
subjects: [{kind: ServiceAccount, namespace: vela-system, name: core}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: vela-system, name: core}
rules: [{apiGroups: [""], resources: [secrets], verbs: [create, update, patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: vela-system, name: core}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: core}
subjects: [{kind: ServiceAccount, namespace: vela-system, name: core}]
---
{apiVersion: v1, kind: Service, metadata: {namespace: vela-system, name: vela-core-webhook}, spec: {type: ExternalName, externalName: 127.0.0.1}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: vela-system, name: kubevela-cluster-gateway-service}, spec: {type: ExternalName, externalName: 127.0.0.1}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: kubevela-vela-core-admission}
webhooks:
  - name: applications.test.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    clientConfig:
      service: {namespace: vela-system, name: vela-core-webhook, port: WEBHOOK_PORT, path: /validating-core-oam-dev-v1beta1-applications}
    rules: [{apiGroups: [core.oam.dev], apiVersions: [v1beta1], resources: [applications], operations: [CREATE, UPDATE]}]
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1alpha1.cluster.core.oam.dev}
spec:
  group: cluster.core.oam.dev
  version: v1alpha1
  groupPriorityMinimum: 2000
  versionPriority: 10
  insecureSkipTLSVerify: true
  service: {namespace: vela-system, name: kubevela-cluster-gateway-service, port: GATEWAY_PORT}
---
apiVersion: v1
kind: Secret
metadata: {namespace: vela-system, name: east, labels: {cluster.core.oam.dev/cluster-credential-type: ServiceAccountToken}}
stringData: {endpoint: "https://127.0.0.1:1", token: unused}
