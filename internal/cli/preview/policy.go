package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/report"
	"mizzen.dev/mizzen/internal/plan/render"
)

func (r *run) policySubject(i int) string {
	policy := r.app.Spec.Policies[i]
	return fmt.Sprintf("policy %q", cmp.Or(policy.Name, policy.Type))
}

func (r *run) policy(ctx context.Context, i int) ([]*unstructured.Unstructured, error) {
	path, policy := policyPath(i), r.app.Spec.Policies[i]
	if r.followsPolicies && slices.Contains(placingPolicies, policy.Type) {
		return nil, nil
	}
	if effect := r.effectOf(policy); effect != "" {
		r.Report.Addf(report.Note, r.app.doc.At(path), "%s is not applied here; on a cluster it %s", r.policySubject(i), effect)
		return nil, nil
	}
	if r.found[path] == nil {
		return nil, nil
	}
	// The name of an unnamed policy depends on its place.
	named := render.ObjectPolicies(r.input.Definitions, &v1beta1.ApplicationSpec{Policies: r.app.Spec.Policies[:i+1]})
	policy = named[len(named)-1]
	var removed []string
	for {
		result, err := r.withCharts(ctx, r.input, func(ctx context.Context, in render.Input) (*render.Result, error) {
			return r.renderer.Policy(ctx, in, policy)
		})
		invalid, isInvalid := errors.AsType[*render.InvalidError](err)
		switch {
		case err == nil:
			return r.unpackReleases(path, r.policySubject(i), result.Objects), nil
		case r.leftOutForCall(path, r.policySubject(i), err), r.leftOutForChart(path, r.policySubject(i), err):
			return nil, nil
		case !isInvalid:
			return nil, err
		}
		if len(removed) == 0 || r.Limits.Exceeded() != nil || invalid.Field != "" && !overlaps(removed, invalid.Field) {
			r.fault(report.Error, path, invalid, "")
		}
		rest, field := without(policy.Properties, invalid.Field)
		if field == "" {
			return nil, nil
		}
		policy.Properties, removed = rest, append(removed, field)
	}
}

// overlaps reports whether a field is, holds or lies inside one of the others.
func overlaps(others []string, field string) bool {
	return slices.ContainsFunc(others, func(other string) bool { return within(field, other) || within(other, field) })
}
