package chart_test

import (
	"fmt"
	"strings"
	"testing"
)

func pod(path string) string { return "Deployment{.spec.template.spec." + path + "}" }

func container(path string) string { return pod("containers[0]." + path) }

// fieldCases give what a field of the manifests holds after a change, and did not hold before.
var fieldCases = []struct {
	change
	field, want string
}{
	{set("systemDefinitionNamespace", "definitions"), "ComponentDefinition{.metadata.namespace}", "definitions"},
	{set("systemDefinitionNamespace", "definitions"), "TraitDefinition{.metadata.namespace}", "definitions"},
	{set("leastPrivilege.enabled", "false"), "ClusterRoleBinding{.roleRef.name}", "cluster-admin"},
	{set("leastPrivilege.watch", "[{apiGroups: [test.dev], resources: [widgets]}]"), "ClusterRole{.rules[-1].resources[0]}", "widgets"},
	{set("multicluster.gatewayNamespace", "gateway"), "Role@gateway{.rules[0].verbs}", `["get","list","watch","patch"]`},
	{set("externalResources.secretNamespaces", "[shop]"), "RoleBinding{.metadata.namespace}", "shop"},
	{set("externalResources.azure.workloadIdentity", "true"), `Deployment{.spec.template.metadata.labels.azure\.workload\.identity/use}`, "true"},
	{set("nameOverride", "core"), "Deployment{.metadata.name}", "mizzen-core"},
	{set("fullnameOverride", "engine"), "Deployment{.metadata.name}", "engine"},
	{set("fullnameOverride", strings.Repeat("a", 70)).with("core.metrics.enabled", "true"), "Service{.metadata.name}", strings.Repeat("a", 55) + "-metrics"},
	{set("replicaCount", "0"), "Deployment{.spec.replicas}", "0"},
	{set("podDisruptionBudget.enabled", "false"), "PodDisruptionBudget{.spec.maxUnavailable}", ""},

	{set("imageRegistry", "registry.test/").with("image.tag", "v1"), container("image"), "registry.test/mizzen-core:v1"},
	{set("imageRegistry", "registry.test").with("image.tag", "v1"), container("image"), "registry.test/mizzen-core:v1"},
	{set("image.repository", "team/core").with("image.tag", "v1"), container("image"), "team/core:v1"},
	{set("image.tag", "20260101"), container("image"), "mizzen-core:20260101"},
	{set("image.pullPolicy", "Never"), container("imagePullPolicy"), "Never"},
	{set("imagePullSecrets", "[{name: pull}]"), pod("imagePullSecrets"), `[{"name":"pull"}]`},

	{set("resources.limits.cpu", "2"), container("resources.limits"), `{"cpu":2,"memory":"1Gi"}`},
	{set("resources.limits.cpu", "null"), container("resources.limits"), `{"memory":"1Gi"}`},
	{set("resources.limits.memory", "4Gi"), container("resources.limits.memory"), "4Gi"},
	{set("resources.requests.cpu", "200m"), container("resources.requests.cpu"), "200m"},
	{set("resources.requests.memory", "1Gi"), container("resources.requests.memory"), "1Gi"},

	{set("healthCheck.port", "9000"), container(`ports[?(@.name=="healthz")].containerPort`), "9000"},
	{set("readinessProbe.initialDelaySeconds", "0"), container("readinessProbe.initialDelaySeconds"), "0"},
	{set("readinessProbe.periodSeconds", "7"), container("readinessProbe.periodSeconds"), "7"},
	{set("readinessProbe.timeoutSeconds", "7"), container("readinessProbe.timeoutSeconds"), "7"},
	{set("readinessProbe.successThreshold", "7"), container("readinessProbe.successThreshold"), "7"},
	{set("readinessProbe.failureThreshold", "7"), container("readinessProbe.failureThreshold"), "7"},
	{set("livenessProbe.initialDelaySeconds", "0"), container("livenessProbe.initialDelaySeconds"), "0"},
	{set("livenessProbe.periodSeconds", "7"), container("livenessProbe.periodSeconds"), "7"},
	{set("livenessProbe.timeoutSeconds", "7"), container("livenessProbe.timeoutSeconds"), "7"},
	{set("livenessProbe.successThreshold", "null"), container("livenessProbe.successThreshold"), ""},
	{set("livenessProbe.failureThreshold", "7"), container("livenessProbe.failureThreshold"), "7"},

	{set("podSecurityContext", "{runAsUser: 1000}"), pod("securityContext"),
		`{"runAsNonRoot":true,"runAsUser":1000,"seccompProfile":{"type":"RuntimeDefault"}}`},
	{set("securityContext", "{readOnlyRootFilesystem: false}"), container("securityContext"),
		`{"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]},"readOnlyRootFilesystem":false}`},
	{set("nodeSelector", "{pool: system}"), pod("nodeSelector"), `{"pool":"system"}`},
	{set("tolerations", "[{operator: Exists}]"), pod("tolerations"), `[{"operator":"Exists"}]`},
	{set("affinity", "{nodeAffinity: {}}"), pod("affinity"), `{"nodeAffinity":{}}`},

	{set("logFilePath", "/var/log/core.log"), container("volumeMounts[*].mountPath"), "/tmp /var/log"},
	{set("logFilePath", "logs/core.log"), container("volumeMounts[*].mountPath"), "/tmp /tmp/logs"},
	{set("logFilePath", "/var/log/core.log"), pod("volumes[*].name"), "tmp logs"},

	{set("serviceAccount.create", "false").with("serviceAccount.name", "ours"), "ServiceAccount{.metadata.name}", ""},
	{set("serviceAccount.name", "ours"), "ServiceAccount{.metadata.name}", "ours"},
	{set("serviceAccount.name", "ours"), pod("serviceAccountName"), "ours"},
	{set("serviceAccount.name", "ours"), "ClusterRoleBinding{.subjects[*].name}", "ours"},
	{set("serviceAccount.annotations", "{role: deliver}"), "ServiceAccount{.metadata.annotations}", `{"role":"deliver"}`},
	{set("rbac.create", "false"), "ClusterRoleBinding{.roleRef.name}", ""},

	{set("admissionWebhooks.enabled", "false").with("leastPrivilege.enabled", "false"), validating(".metadata.name"), ""},
	{set("admissionWebhooks.enabled", "false").with("leastPrivilege.enabled", "false"), container("ports[*].name"), "healthz metrics"},
	{set("admissionWebhooks.failurePolicy", "Ignore"), validating(".webhooks[0].failurePolicy"), "Ignore"},
	{set("admissionWebhookTimeout", "5"), validating(".webhooks[0].timeoutSeconds"), "5"},
	{set("webhookService.type", "NodePort"), "Service{.spec.type}", "NodePort"},
	{set("webhookService.port", "8443"), "Service{.spec.ports}", `[{"name":"https","port":8443,"targetPort":"webhook"}]`},
	{set("webhookService.port", "8443"), container(`ports[?(@.name=="webhook")].containerPort`), "8443"},
	{set("webhookService.port", "443"), pod("securityContext.sysctls"), `[{"name":"net.ipv4.ip_unprivileged_port_start","value":"443"}]`},
	{set("admissionWebhooks.certificate.secretName", "ours"), pod("volumes[*].secret.secretName"), "ours"},
	{set("admissionWebhooks.patch.enabled", "false"), pod("volumes[*].secret.secretName"), "mizzen-admission"},
	{set("admissionWebhooks.certificate.mountPath", "/certs").with(certManager, "true"), container("volumeMounts[*].mountPath"), "/tmp /certs"},
	{set(certManager, "true"), "Issuer{.spec.ca.secretName}", "mizzen-webhook-ca"},
	{set("admissionWebhooks.certManager.revisionHistoryLimit", "7").with(certManager, "true"), "Certificate{.spec.revisionHistoryLimit}", "7"},

	{set("extraEnvs", "[{name: HTTPS_PROXY, value: proxy.test}]"), container("env"), `[{"name":"HTTPS_PROXY","value":"proxy.test"}]`},
	{set("definitionRestrictions.default", "{namespaces: [team-*]}"), "TraitDefinition{.spec.restrictions}", `{"namespaces":["team-*"]}`},
	{set("definitionRestrictions.overrides", "{addon: {}, worker: {quota: [{limit: 1}]}}").with("definitionRestrictions.default", "{namespaces: [a]}"),
		"ComponentDefinition{.spec.restrictions}", `{"quota":[{"limit":1}]}`},
	{set("omitObjects", "[TraitDefinition/scaler]"), "TraitDefinition/scaler{.kind}", ""},
	{set("omitObjects", "[ConfigMap/component-pod-view]"), "ConfigMap/component-pod-view{.kind}", ""},
	{set("omitObjects", "[ConfigMap/vela-core-http-deny-default]"), denyList(".kind"), ""},
	{set("omitObjects", "[ConfigMap/config-template-vela-core-http-deny]"), "ConfigMap/config-template-vela-core-http-deny{.kind}", ""},
	{set("featureGates.restrictDefinitionNamespaces", "false"), validating(`.webhooks[?(@.name=="policies.validating.mizzen.dev")].name`), ""},
	{set("workflow.httpDeny.installConfigTemplate", "false"), "ConfigMap/config-template-vela-core-http-deny{.kind}", ""},
	{set("workflow.httpDeny.configTemplateName", "ours"), denyList(`.metadata.labels.config\.oam\.dev/type`), "ours"},
	{set("workflow.httpDeny.defaultConfig.enabled", "false"), denyList(".kind"), ""},
	{set("workflow.httpDeny.defaultConfig.name", "ours"), "ConfigMap/ours{.data.denyHosts}", "metadata.google.internal"},
	{set("workflow.httpDeny.defaultConfig.denyHosts", `[a.test, "*.b.test"]`), denyList(".data.denyHosts"), "a.test\n*.b.test"},
	{set("workflow.httpDeny.defaultConfig.denyCIDRs", "[10.1.0.0/16]"), denyList(".data.denyCIDRs"), "10.1.0.0/16"},

	{set(gatewayEnabled, "true"), "APIService{.spec.service}", `{"name":"mizzen-cluster-gateway","namespace":"delivery","port":9443}`},
	{ofGateway("replicaCount", "3"), "Deployment/mizzen-cluster-gateway{.spec.replicas}", "3"},
	{ofGateway("port", "443"), "APIService{.spec.service.port}", "443"},
	{ofGateway("port", "443"), "Service/mizzen-cluster-gateway{.spec.ports[0].port}", "443"},
	{ofGateway("image", "{repository: gateway, tag: v2, pullPolicy: Never}"), gatewayContainer("image") + " {..imagePullPolicy}", "gateway:v2 Never"},
	{ofGateway("resources", "{limits: {memory: 1Gi}}"), gatewayContainer("resources.limits.memory"), "1Gi"},
	{ofGateway("secureTLS.enabled", "false"), "APIService{.spec.insecureSkipTLSVerify}", "true"},
	{ofGateway("secureTLS.certPath", "/certs"), gatewayContainer("volumeMounts[*].mountPath"), "/tmp /certs"},
	{ofGateway("secureTLS.certManager.enabled", "true"), "Certificate{.spec.secretName} {.spec.dnsNames[0]}", "mizzen-cluster-gateway-tls mizzen-cluster-gateway.delivery.svc"},
	{ofGateway("serviceMonitor", "{enabled: true, additionalLabels: {team: ops}}"), "ServiceMonitor{.metadata.labels.team}", "ops"},
	{set("authentication.enabled", "true").with(gatewayEnabled, "true"), "ClusterRoleBinding/mizzen:delivery:cluster-gateway:clients{.subjects[*].name}", "kubevela:client"},

	{set("core.metrics.enabled", "true"), "Service{.spec.ports}", `[{"name":"metrics","port":8080,"targetPort":"metrics"}]`},
	{set("core.metrics.serviceMonitor.enabled", "true").with("core.metrics.enabled", "true"), "ServiceMonitor{.spec.endpoints[*].port}", "metrics"},
	{change{"core.metrics.serviceMonitor.additionalLabels", "{team: ops}", withMonitor}, "ServiceMonitor{.metadata.labels.team}", "ops"},
	{set("core.metrics.prometheusRule.enabled", "true").with("core.metrics.enabled", "true"), firstAlert("alert"), "MizzenDown"},
	{change{"core.metrics.prometheusRule.additionalLabels", "{team: ops}", withAlerts}, "PrometheusRule{.metadata.labels.team}", "ops"},
	{change{"core.metrics.prometheusRule.alertLabels", "{team: ops}", withAlerts}, firstAlert("labels"), `{"namespace":"delivery","severity":"critical","team":"ops"}`},
	{change{"core.metrics.prometheusRule.disabledAlerts", "[MizzenDown]", withAlerts}, firstAlert("alert"), "MizzenNoLeader"},
	{set("core.metrics.dashboard.enabled", "true").with("core.metrics.enabled", "true"), "ConfigMap/mizzen-dashboard{.metadata.labels.grafana_dashboard}", "1"},
	{change{"core.metrics.dashboard.namespace", "grafana", withDashboard}, "ConfigMap/mizzen-dashboard{.metadata.namespace}", "grafana"},
	{change{"core.metrics.dashboard.additionalLabels", "{grafana_dashboard: ours}", withDashboard}, "ConfigMap/mizzen-dashboard{.metadata.labels.grafana_dashboard}", "ours"},
	{change{"core.metrics.dashboard.annotations", "{folder: Delivery}", withDashboard}, "ConfigMap/mizzen-dashboard{.metadata.annotations.folder}", "Delivery"},
}

var (
	withMonitor   = settings{"core.metrics.enabled": "true", "core.metrics.serviceMonitor.enabled": "true"}
	withAlerts    = settings{"core.metrics.enabled": "true", "core.metrics.prometheusRule.enabled": "true"}
	withDashboard = settings{"core.metrics.enabled": "true", "core.metrics.dashboard.enabled": "true"}
)

const gatewayEnabled = "multicluster.clusterGateway.enabled"

func ofGateway(path, value string) change {
	return set("multicluster.clusterGateway."+path, value).with(gatewayEnabled, "true")
}

func gatewayContainer(path string) string {
	return "Deployment/mizzen-cluster-gateway{.spec.template.spec.containers[0]." + path + "}"
}

func denyList(path string) string { return "ConfigMap/vela-core-http-deny-default{" + path + "}" }

func firstAlert(path string) string { return "PrometheusRule{.spec.groups[0].rules[0]." + path + "}" }

func TestValuesShapeTheObjects(t *testing.T) {
	for _, tc := range fieldCases {
		t.Run(tc.String(), func(t *testing.T) {
			t.Parallel()
			before, after := tc.beforeAndAfter(t)
			if got := after.field(t, tc.field); got != tc.want {
				t.Errorf("%s is %q, want %q", tc.field, got, tc.want)
			}
			if before.field(t, tc.field) == tc.want {
				t.Errorf("%s is %q without the change too", tc.field, tc.want)
			}
		})
	}
}

func TestTheDefaultPod(t *testing.T) {
	r := render(t, nil)
	for field, want := range map[string]string{
		container("securityContext.readOnlyRootFilesystem"): "true",
		container("livenessProbe.httpGet"):                  `{"path":"/healthz","port":"healthz"}`,
		container("readinessProbe.httpGet"):                 `{"path":"/readyz","port":"healthz"}`,
		`Deployment{.metadata.labels.controller\.oam\.dev/name} {.metadata.labels.app\.kubernetes\.io/name}`: "vela-core vela-core",
		container("command"): "", // the image's entry point takes the flags
	} {
		if got := r.field(t, field); got != want {
			t.Errorf("%s is %q, want %q", field, got, want)
		}
	}
}

func TestALogFileInTmpNeedsNoSecondVolume(t *testing.T) {
	for _, path := range []string{"/tmp/core.log", "core.log"} {
		r := render(t, settings{"logFilePath": path})
		if got := r.field(t, container("workingDir")) + " " + r.field(t, container("volumeMounts[*].mountPath")); got != "/tmp /tmp" {
			t.Errorf("with %s, the working folder and the mounts are %s", path, got)
		}
	}
}

func TestTheWebhooksServiceFindsThePod(t *testing.T) {
	if got, want := render(t, nil).field(t, "Service{.spec.selector}"), render(t, nil).field(t, "Deployment{.spec.selector.matchLabels}"); got != want {
		t.Errorf("it selects %s, and the Deployment %s", got, want)
	}
}

func TestSelectorsFindTheirObjects(t *testing.T) {
	r := render(t, withMonitor)
	for _, tc := range []struct{ selector, labels string }{
		{"Deployment.spec.selector.matchLabels", "Deployment.spec.template.metadata.labels"},
		{"Service.spec.selector", "Deployment.spec.template.metadata.labels"},
		{"ServiceMonitor.spec.selector.matchLabels", "Service.metadata.labels"},
	} {
		labels := r.stringMap(t, tc.labels)
		for key, want := range r.stringMap(t, tc.selector) {
			if labels[key] != want {
				t.Errorf("%s wants %s=%s, and %s is %v", tc.selector, key, want, tc.labels, labels)
			}
		}
	}
}

func TestTheChartHasNoHooksOrLookups(t *testing.T) {
	for _, s := range []settings{nil, {certManager: "true", "multicluster.enabled": "false"}} {
		r := render(t, s)
		for _, hook := range r.Hooks {
			t.Errorf("%s is a hook", hook.Path)
		}
	}
	for _, template := range loadChart(t).Templates {
		if strings.Contains(string(template.Data), "lookup ") {
			t.Errorf("%s uses lookup, which `helm template` cannot serve", template.Name)
		}
	}
}

func TestTheChartFitsTheVersionOfKubernetes(t *testing.T) {
	if _, err := tryRenderFor(t, "v1.24.17", nil); err == nil || !strings.Contains(err.Error(), "kubeVersion") {
		t.Errorf("1.24 gives %v", err)
	}
	for field, since := range map[string]int{"unhealthyPodEvictionPolicy": 27, "matchConditions": 28} {
		for minor, want := range map[int]bool{since - 1: false, since: true} {
			r, err := tryRenderFor(t, fmt.Sprintf("v1.%d.0-eks-1", minor), nil)
			if err != nil || strings.Contains(r.Manifest, field) != want {
				t.Errorf("on 1.%d, having %s should be %t (%v)", minor, field, want, err)
			}
		}
	}
}
