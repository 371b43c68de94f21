package chart_test

import (
	"fmt"
	"net"
	"path"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

func validating(path string) string { return "ValidatingWebhookConfiguration{" + path + "}" }

const certManager = "admissionWebhooks.certManager.enabled"

func TestTheThreeWaysToACertificate(t *testing.T) {
	const keeper, folder = "--webhook-configuration=mizzen-admission", "--webhook-cert-dir=/etc/k8s-webhook-certs"
	for name, tc := range map[string]struct {
		settings
		flags, mounted, injected, issued string
	}{
		"its own":              {flags: "--webhook-cert-secret=delivery/mizzen-webhook-certificate " + keeper},
		"a named Secret":       {settings: settings{"admissionWebhooks.certificate.secretName": "ours"}, flags: folder + " " + keeper, mounted: "ours"},
		"KubeVela's Secret":    {settings: settings{"admissionWebhooks.patch.enabled": "false"}, flags: folder + " " + keeper, mounted: "mizzen-admission"},
		"cert-manager's alone": {settings{certManager: "true"}, folder, "mizzen-admission", "delivery/mizzen-admission", `mizzen-admission mizzen-admission ["mizzen-webhook.delivery.svc"]`},
	} {
		t.Run(name, func(t *testing.T) {
			r := render(t, tc.settings)
			var flags []string
			for _, arg := range r.args(t) {
				if strings.HasPrefix(arg, "--webhook-c") {
					flags = append(flags, arg)
				}
			}
			for _, pair := range [][2]string{
				{strings.Join(flags, " "), tc.flags},
				{r.field(t, pod("volumes[*].secret.secretName")), tc.mounted},
				{r.field(t, validating(`.metadata.annotations.cert-manager\.io/inject-ca-from`)), tc.injected},
				{r.field(t, "Certificate{.metadata.name} {.spec.secretName} {.spec.dnsNames}"), tc.issued},
				{r.field(t, validating(".webhooks[*].clientConfig.caBundle")), ""},
			} {
				if pair[0] != pair[1] {
					t.Errorf("got %q, want %q", pair[0], pair[1])
				}
			}
		})
	}
}

// onLoopback stands in for a cluster's network: the webhooks' Service leads to this machine, under its usual name.
func onLoopback(t *testing.T) *chartv2.Chart {
	t.Helper()
	chart := loadChart(t)
	for _, template := range chart.Templates {
		if template.Name == "templates/webhooks/service.yaml" {
			template.Data = []byte("apiVersion: v1\nkind: Service\nmetadata:\n  name: {{ include \"mizzen.webhookService\" . }}\n" +
				"spec: {type: ExternalName, externalName: 127.0.0.1}")
			return chart
		}
	}
	t.Fatal("the chart has no template for the webhooks' Service")
	return nil
}

func freePort(t *testing.T) string {
	t.Helper()
	_, port, err := net.SplitHostPort(testenv.FreeAddr(t))
	testenv.Must(t, err)
	return port
}

// withDefinitions pads the chart with renamed copies, too far from their originals for gzip to notice.
func withDefinitions(chart *chartv2.Chart, count int) *chartv2.Chart {
	var definitions []*common.File
	for _, file := range chart.Files {
		if path.Dir(file.Name) == "definitions" {
			definitions = append(definitions, file)
		}
	}
	for i := range count - len(definitions) {
		data := strings.Replace(string(definitions[i%len(definitions)].Data), "\n  name: ", fmt.Sprintf("\n  name: copy%d-", i), 1)
		chart.Files = append(chart.Files, &common.File{Name: fmt.Sprintf("definitions/z%03d.yaml", i), Data: []byte(data)})
	}
	return chart
}

func (c cluster) checkReleaseSize(t *testing.T) {
	t.Helper()
	var releases corev1.SecretList
	testenv.Must(t, c.Client.List(t.Context(), &releases, client.InNamespace(releaseNamespace), client.MatchingLabels{"status": "deployed"}))
	size := len(releases.Items[0].Data["release"])
	t.Logf("the release takes %d KiB", size>>10)
	if size > corev1.MaxSecretSize*3/4 {
		t.Errorf("that is close to the limit of a Secret")
	}
}

func (c cluster) bundle(t *testing.T) string {
	t.Helper()
	configuration := &admissionv1.ValidatingWebhookConfiguration{}
	testenv.Must(t, c.Client.Get(t.Context(), client.ObjectKey{Name: "mizzen-admission"}, configuration))
	return string(configuration.Webhooks[0].ClientConfig.CABundle)
}

// waitChecked waits until every webhook that the chart registers answers.
func (c cluster) waitChecked(t *testing.T) {
	t.Helper()
	const head = "---\napiVersion: core.oam.dev/v1beta1\nmetadata: {namespace: default, name: bad, labels: {mizzen.dev/built-in: 'true'}}\nkind: "
	manifests := head + "Application\nspec: {components: [{name: a, type: absent}]}\n"
	for _, kind := range []string{"Component", "Trait", "Policy", "WorkflowStep"} {
		manifests += head + kind + "Definition\nspec: {version: x}\n"
	}
	for _, object := range testenv.Objects(t, manifests) {
		testenv.Eventually(t, "a bad "+object.GetKind()+" to be refused", func() error {
			if err := c.Client.Create(t.Context(), object.DeepCopy(), client.DryRunAll); err == nil || !strings.Contains(err.Error(), "denied the request: spec.") {
				return fmt.Errorf("it gives %w", err)
			}
			return nil
		})
	}
}

// checkWithNoPod takes an Application that is held by a finalizer.
func (c cluster) checkWithNoPod(t *testing.T, app *v1beta1.Application) {
	t.Helper()
	patch := func(metadata string) error {
		return c.Client.Patch(t.Context(), app, client.RawPatch(client.Merge.Type(), []byte(`{"metadata":`+metadata+`}`)))
	}
	if err := patch(`{"labels":{"a":"b"}}`); err == nil || !strings.Contains(err.Error(), "failed calling webhook") {
		t.Errorf("an edit gives %v", err)
	}
	testenv.Must(t, c.Client.Delete(t.Context(), app))
	if err := patch(`{"annotations":{"app.oam.dev/username":"root"}}`); err == nil || !strings.Contains(err.Error(), "failed calling webhook") {
		t.Errorf("a change of identity during deletion gives %v", err)
	}
	c.NeedKubernetes(t, 28, "an exemption by matchConditions")
	testenv.Must(t, patch(`{"finalizers":null}`))
	c.WaitGone(t, app)
}
