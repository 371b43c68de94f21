package render

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
)

// ScopedOutput is the output of an Application-scoped policy.
type ScopedOutput struct {
	Components  []v1beta1.Component          `json:"components,omitempty"`
	Workflow    *v1beta1.ApplicationWorkflow `json:"workflow,omitempty"`
	Policies    []v1beta1.ApplicationPolicy  `json:"policies,omitempty"`
	Labels      map[string]string            `json:"labels,omitempty"`
	Annotations map[string]string            `json:"annotations,omitempty"`
	Ctx         map[string]json.RawMessage   `json:"ctx,omitempty"`
	// Config has the fields of the template's config, with nil for one that is not a boolean.
	Config map[string]*bool `json:"-"`
}

var scopedFields = []string{"components", "workflow", "policies", "labels", "annotations", "ctx"}

// platformDomains are those of the labels and annotations that a scoped policy does not see.
var platformDomains = []string{"app.oam.dev", "oam.dev", "kubectl.kubernetes.io", "kubernetes.io", "k8s.io", "helm.sh", "app.kubernetes.io"}

// scoped runs one policy on in.Application. The output is nil if the policy has switched itself off.
func (r *Renderer) scoped(ctx context.Context, in Input, policy ScopedPolicy) (*ScopedOutput, error) {
	in.Component, in.isPolicy = v1beta1.Component{Name: policy.Name}, true
	template, err := r.scopedTemplate(&in, policy)
	if err != nil {
		return nil, in.invalid(cueeval.NoTrait, err.Error())
	}
	answer, err := r.evaluate(ctx, &in, cueeval.ComponentRequest{Component: template, Switchable: true})
	if err != nil || answer.Workload == nil {
		return nil, err
	}
	if answer.Sensitive {
		return nil, in.invalid(cueeval.NoTrait, "it reads a Secret, whose values would then rest in the Application's revision")
	}
	output, err := decodeScoped(answer.Workload)
	if err == nil {
		err = checkScopedMetadata(output, in.Application, policy.IsGlobal() && policy.Definition.Namespace != in.Application.Namespace)
	}
	if err != nil {
		return nil, in.invalid(cueeval.NoTrait, err.Error())
	}
	output.Config = answer.Config
	return output, nil
}

func (r *Renderer) scopedTemplate(in *Input, policy ScopedPolicy) (t cueeval.Template, err error) {
	text, err := source(policy.Definition.Spec.Schematic, nil)
	if err != nil {
		return t, err
	}
	t, err = r.template(text, policy.Properties)
	if err != nil {
		return t, err
	}
	app := in.Application
	values := map[string]any{
		"name": app.Name, "appName": app.Name, "namespace": app.Namespace, "clusterVersion": newClusterVersion(in.ClusterVersion),
		"appLabels": usersOwn(app.Labels), "appAnnotations": usersOwn(app.Annotations),
		"appComponents": app.Spec.Components, "appWorkflow": app.Spec.Workflow, "appPolicies": app.Spec.Policies,
		"policyName": policy.Name, "policyType": policy.Type,
		"policyRevisionName": policy.Version.DefinitionRevisionName, "policyRevision": policy.Version.Revision, "policyRevisionHash": policy.Version.RevisionHash,
		"appRevisionNum": 0, "components": nil,
	}
	for _, empty := range []string{"appRevision", "publishVersion", "workflowName", "cluster", "revision", "replicaKey"} {
		values[empty] = ""
	}
	t.Context, err = encodeContext(values, r.inspector.Usage(text).Context)
	return t, err
}

func usersOwn(metadata map[string]string) map[string]string {
	own := orEmpty(oam.WithoutBookkeeping(metadata))
	maps.DeleteFunc(own, func(key, _ string) bool {
		domain, _, qualified := strings.Cut(key, "/")
		return qualified && slices.Contains(platformDomains, domain)
	})
	return own
}

func decodeScoped(data json.RawMessage) (*ScopedOutput, error) {
	value, err := decodeProperties(&runtime.RawExtension{Raw: data})
	fields, _ := value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(scopedFields, name) {
			return nil, fmt.Errorf("output.%s is not one of %s", name, strings.Join(scopedFields, ", "))
		}
	}
	// With its keys sorted, the output is spelled as it will be when it is read back from a revision.
	sorted, sortErr := json.Marshal(fields)
	output := &ScopedOutput{}
	if err := errors.Join(err, sortErr, json.Unmarshal(sorted, output)); err != nil {
		return nil, fmt.Errorf("output: %w", err)
	}
	return output, nil
}

// checkScopedMetadata also keeps a policy from choosing the Application's identity, since admission trusts what the controller writes.
// Only the platform's own global policies may name a service account.
func checkScopedMetadata(output *ScopedOutput, app *v1beta1.Application, ofPlatform bool) error {
	guarded := []string{oam.AnnotationUsername, oam.AnnotationGroup, oam.AnnotationIdentitySeal}
	if !ofPlatform {
		guarded = append(guarded, oam.AnnotationServiceAccount)
	}
	for _, key := range guarded {
		if value, set := output.Annotations[key]; set && value != app.Annotations[key] {
			return fmt.Errorf("output.annotations: %s says whom the Application acts as, which this policy may not change", key)
		}
	}
	path := field.NewPath("output")
	faults := append(metavalidation.ValidateLabels(output.Labels, path.Child("labels")), apivalidation.ValidateAnnotations(output.Annotations, path.Child("annotations"))...)
	if len(faults) == 0 {
		return nil
	}
	// Always the same one, or status would never settle.
	return slices.MinFunc(faults, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
}
