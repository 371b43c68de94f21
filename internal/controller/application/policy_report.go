package application

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/status"
)

const labelPolicyReport = "app.oam.dev/application-policies"

var notInKeys = regexp.MustCompile(`[^-._a-zA-Z0-9]`)

// report puts what scoped policies did, if any ran, into status and into a ConfigMap.
func (p scopedPolicies) report(ctx context.Context, desired revision.Desired) error {
	current := &p.app.Status
	current.AppliedApplicationPolicies = describePolicies(desired)
	if desired.Rewrite == nil {
		return p.removePolicyReport(ctx)
	}
	data, err := policyReport(desired)
	if err != nil {
		return err
	}
	digest := sha256.Sum256(fmt.Append(nil, data))
	if digest == p.memory.policies.report && current.ApplicationPoliciesConfigMap != "" {
		return nil
	}
	report := p.policyReportMeta()
	// The report only explains, so the delivery goes on without it.
	if err := p.writePolicyReport(ctx, report, data); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not write the report of the scoped policies", "configMap", report.Name)
		current.ApplicationPoliciesConfigMap = ""
		return nil
	}
	p.memory.policies.report, current.ApplicationPoliciesConfigMap = digest, report.Name
	return nil
}

func describePolicies(desired revision.Desired) (entries []v1beta1.AppliedPolicy) {
	if result := desired.Rewrite; result != nil {
		isPending := !revision.SameSpec(&result.Spec, &desired.App.Spec)
		for _, effect := range result.Effects {
			entries = append(entries, describeEffect(effect, isPending))
		}
	}
	for _, policy := range desired.Waiting {
		entries = append(entries, describeEffect(render.Effect{ScopedPolicy: policy}, false))
	}
	for i, entry := range entries {
		if !entry.Error {
			entries[i].Message = cmp.Or(desired.Pending[entry.Type], entry.Message)
		}
	}
	return entries
}

func describeEffect(effect render.Effect, isPending bool) v1beta1.AppliedPolicy {
	entry := v1beta1.AppliedPolicy{
		Name: effect.Name, Type: effect.Type, Namespace: effect.Definition.Namespace, Source: "explicit",
		DefinitionRevisionName: effect.Version.DefinitionRevisionName, Revision: effect.Version.Revision, RevisionHash: effect.Version.RevisionHash,
	}
	if effect.IsGlobal() {
		entry.Source = "global"
	}
	switch output := effect.Output; {
	case effect.Err != nil:
		entry.Error, entry.Message = true, status.Shorten(effect.Err.Error())
	case output == nil:
		entry.Message = "enabled=false"
	default:
		entry.Applied, entry.SpecModified, entry.HasContext = true, output.SetsSpec(), len(output.Ctx) > 0
		entry.LabelsCount, entry.AnnotationsCount = len(output.Labels), len(output.Annotations)
		if isPending && entry.SpecModified {
			entry.Message = "The rewritten spec differs from the one in force, and takes effect with the next revision."
		}
	}
	return entry
}

// policyReport returns the ConfigMap's data, in the form that KubeVela's command line shows.
func policyReport(desired revision.Desired) (map[string]string, error) {
	type change struct {
		Before v1beta1.ApplicationSpec `json:"before"`
		After  v1beta1.ApplicationSpec `json:"after"`
	}
	type output struct {
		*render.ScopedOutput
		Spec *change `json:"spec,omitempty"`
	}
	type entry struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
		Enabled   bool   `json:"enabled"`
		Priority  int32  `json:"priority"`
		v1beta1.PolicyVersion
		Settings revision.Settings `json:"settings"`
		Output   output            `json:"output"`
	}
	result, values, enabled := desired.Rewrite, map[string]any{}, 0
	for i, effect := range result.Effects {
		if effect.Output == nil {
			continue
		}
		shown := output{ScopedOutput: effect.Output}
		if !revision.SameSpec(&effect.Before, &effect.After) {
			shown.Spec = &change{effect.Before, effect.After}
		}
		enabled++
		key := fmt.Sprintf("%03d-%s", enabled, notInKeys.ReplaceAllString(effect.Name, "-"))
		values[key] = entry{effect.Name, effect.Definition.Namespace, true, effect.Definition.Spec.Priority, effect.Version, desired.Settings[i], shown}
	}
	values["rendered_spec"], values["applied_spec"] = result.Spec, desired.App.Spec
	custom := desired.Custom() // catalog.ReportedContext reads it back
	if custom == nil {
		custom = json.RawMessage("{}")
	}
	autoRevision := slices.ContainsFunc(desired.Settings, func(s revision.Settings) bool { return s.AutoRevision })
	values["metadata"] = map[string]any{"labels": result.Labels, "annotations": result.Annotations, "context": custom}
	values["info"] = map[string]any{"auto_revision": autoRevision, "total_policies": len(result.Effects), "enabled_policies": enabled}
	data := map[string]string{}
	for key, value := range values {
		text, err := json.MarshalIndent(value, "", "  ")
		if err != nil {
			return nil, err
		}
		data[key] = string(text)
	}
	return data, nil
}

func (p scopedPolicies) policyReportMeta() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: p.app.Namespace, Name: "application-policies-" + p.app.Namespace + "-" + p.app.Name}}
}

func (p scopedPolicies) writePolicyReport(ctx context.Context, report *corev1.ConfigMap, data map[string]string) error {
	err := p.uncached.Get(ctx, client.ObjectKeyFromObject(report), report)
	switch {
	case apierrors.IsNotFound(err):
	case err != nil:
		return err
	case report.Labels[labelPolicyReport] != "true":
		return fmt.Errorf("a ConfigMap of that name exists without the label %s", labelPolicyReport)
	case metav1.IsControlledBy(report, p.app) && maps.Equal(report.Data, data):
		return nil
	}
	report.Data = data
	report.Labels = map[string]string{
		oam.LabelAppName: p.app.Name, oam.LabelAppNamespace: p.app.Namespace, oam.LabelAppUID: string(p.app.UID), labelPolicyReport: "true",
	}
	revision.Own(&report.ObjectMeta, p.app)
	if report.UID == "" {
		return p.client.Create(ctx, report)
	}
	return p.client.Update(ctx, report)
}

func (p scopedPolicies) removePolicyReport(ctx context.Context) error {
	if p.app.Status.ApplicationPoliciesConfigMap == "" {
		return nil
	}
	report := p.policyReportMeta()
	err := p.uncached.Get(ctx, client.ObjectKeyFromObject(report), report)
	if err == nil && metav1.IsControlledBy(report, p.app) {
		err = p.client.Delete(ctx, report, client.Preconditions{UID: &report.UID})
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("removing ConfigMap %s: %w", report.Name, err)
	}
	p.app.Status.ApplicationPoliciesConfigMap = ""
	return nil
}
