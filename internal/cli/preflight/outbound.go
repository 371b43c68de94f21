package preflight

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mizzen.dev/mizzen/api/core/v1beta1"
	cuev1alpha1 "mizzen.dev/mizzen/api/cue/v1alpha1"
	"mizzen.dev/mizzen/internal/deliver/steps"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/egress"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// checkProvider says how calls to a Package's provider would differ from vela-core's.
func (r Rules) checkProvider(p *cuev1alpha1.Package, subject *Subject) {
	if p.Spec.Provider == nil {
		return
	}
	name, endpoint := p.Namespace+"/"+p.Name, p.Spec.Provider.Endpoint
	if err := cmp.Or(egress.CheckHost(hostOf(endpoint)), r.Denied.Check(hostOf(endpoint))); err != nil {
		subject.addf(Blocker, "the provider of Package %s could not be called: %v", name, err)
	}
	switch config, err := steps.ProviderTLS(p); {
	case err != nil:
		subject.addf(Blocker, "the provider of Package %s could not be called: %v", name, err)
	case config == nil && strings.HasPrefix(strings.ToLower(endpoint), "https:") && p.Annotations[steps.AnnotationVerifyTLS] != "true":
		subject.addf(Warning, "the provider of Package %s would be verified by the system's authorities; give the Package the annotation %s with its CA, "+
			`or %s: "true" if that is right, or "false" to accept any certificate`, name, steps.AnnotationCABundle, steps.AnnotationVerifyTLS)
	}
	if p.Annotations[steps.AnnotationIgnoreErrors] != "true" {
		subject.addf(Note, `a call to the provider of Package %s would fail on a status of 400 or more, unless it has the annotation %s: "true"`, name, steps.AnnotationIgnoreErrors)
	}
}

// checkVerification names the members, or the gateway, that vela-core does not verify and Mizzen would.
func (c *Checker) checkVerification(members []cluster.Registration, subject *Subject) {
	if c.Rules.GatewayLacksCA {
		subject.addf(Blocker, "the gateway has no CA, so it would be verified by the system's authorities; set --cluster-gateway-ca-file, "+
			"or --cluster-gateway-insecure-skip-tls-verify to accept any certificate")
	}
	if c.Rules.Gateway {
		return
	}
	for _, member := range members {
		if config, fault := member.RESTConfig(); fault == nil && member.LacksCA && strings.HasPrefix(config.Host, "https:") {
			subject.addf(Blocker, "the Secret of cluster %s has no CA, so the cluster would be verified by the system's authorities; add the key %s, "+
				`which may be empty if that is right, or accept any certificate with: kubectl patch secret %[1]s -n %[3]s -p '{"stringData":{%[4]q:"true"}}'`,
				member.Name, cluster.KeyCA, member.Namespace, cluster.KeyInsecure)
		}
	}
}

const mailServer = "email.from.host"

// serverProperties are the paths at which the built-in steps name a server.
var serverProperties = map[string][]string{
	"request":       {"url"},
	"webhook":       {"url.value"},
	"notification":  {"slack.url.value", "dingding.url.value", "lark.url.value", mailServer},
	"check-metrics": {"metricEndpoint"},
}

// checkCalls names the steps that call out, and that would fail where they succeed today.
func (r Rules) checkCalls(snapshot *v1beta1.Snapshot, subject *Subject) {
	plan, _ := workflow.Build(snapshot) // a plan that is at fault has no steps, and is reported elsewhere
	for _, step := range plan.Steps {
		if step.Properties != nil {
			r.checkCall(step.Name, step.Type, step.Properties.Raw, subject)
		}
	}
}

func (r Rules) checkCall(name, stepType string, properties []byte, subject *Subject) {
	stepType, _, _ = strings.Cut(stepType, "@")
	for _, path := range serverProperties[stepType] {
		host := hostOf(gjson.GetBytes(properties, path).Str)
		err := egress.CheckHost(host)
		if err == nil && path != mailServer {
			err = r.Denied.Check(host)
		}
		if err != nil {
			subject.addf(AtNextRun, "step %q would fail: %v", name, err)
		}
	}
	if slices.Contains([]string{"request", "webhook", "notification"}, stepType) && !gjson.GetBytes(properties, "ignoreErrors").Bool() {
		subject.addf(Note, "with Mizzen's definition of %s, step %q fails if it is refused, as with a status of 400 or more, unless it has ignoreErrors: true", stepType, name)
	}
}

// hostOf takes a URL or a bare host.
func hostOf(address string) string {
	if parsed, err := url.Parse(strings.TrimSpace(address)); err == nil && parsed.Host != "" {
		return parsed.Hostname()
	}
	return address
}

// checkConfigSteps names the steps that write a config in another namespace, which an Application without an identity may not.
func (r Rules) checkConfigSteps(app *v1beta1.Application, snapshot *v1beta1.Snapshot, subject *Subject) {
	if r.LeastPrivilege || r.Authenticates || tenancy.Named(&app.ObjectMeta).Name != "" {
		return
	}
	plan, _ := workflow.Build(snapshot)
	for _, step := range plan.Steps {
		if stepType, _, _ := strings.Cut(step.Type, "@"); step.Properties == nil || stepType != "create-config" && stepType != "delete-config" {
			continue
		}
		if namespace := gjson.GetBytes(step.Properties.Raw, "namespace").Str; namespace != "" && namespace != app.Namespace {
			subject.addf(AtNextRun, "step %q would fail, since namespace %s is not the Application's; give it a service account", step.Name, namespace)
		}
	}
}
