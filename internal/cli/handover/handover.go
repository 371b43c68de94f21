// Package handover prepares KubeVela's Helm release, in which Mizzen's image runs, for an upgrade to Mizzen's chart.
//
// Helm does the upgrade. It is an upgrade, and no uninstall, so that no hook of KubeVela's runs. This package does what Helm would
// get wrong: it would delete what only KubeVela's chart has, overwrite users' edits, and merge two definitions into one that neither
// chart has. Every step leaves a working installation, and is left out of the next plan once it is done.
package handover

import (
	"context"
	"fmt"
	"slices"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// Request names the Helm release, and the chart that it is to be upgraded to.
type Request struct {
	Release types.NamespacedName
	Chart   *chart.Chart
	// Values are the user's, and win over those that are carried over.
	Values map[string]any
	// Replace has objects, as KIND/NAME, that become the chart's whatever speaks against it.
	Replace      []string
	KubeVersion  string
	Applications []v1beta1.Application
}

// Step is one change to the cluster.
type Step struct {
	Description string
	Do          func(context.Context) error
}

// Plan is all that precedes the upgrade. With any blocker, no step may be done.
type Plan struct {
	Steps []Step
	// Left says, for each of the chart's objects that stays as the cluster has it, why.
	Left                      []string
	Blockers, Warnings, Notes []string
	// Values is the file for the upgrade.
	Values []byte
}

func (p *Plan) add(do func(context.Context) error, format string, args ...any) {
	p.Steps = append(p.Steps, Step{Description: fmt.Sprintf(format, args...), Do: do})
}

func (p *Plan) block(format string, args ...any) {
	p.Blockers = append(p.Blockers, fmt.Sprintf(format, args...))
}

func (p *Plan) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

func (p *Plan) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// planner compares the Helm release as it is with what the chart would make of it.
type planner struct {
	Plan
	Request
	client client.Client
	before *installed
	after  *rendered
}

// NewPlan sends only reads and dry runs. The plan's steps use the same client.
func NewPlan(ctx context.Context, c client.Client, request Request) (_ *Plan, err error) {
	p := &planner{Request: request, client: c}
	p.before, err = readInstalled(ctx, c, request.Release)
	if err != nil {
		return nil, err
	}
	values, omitted := p.values()
	p.after, err = render(request, values)
	if err != nil {
		return nil, fmt.Errorf("the chart does not take the Helm release's values, so change them with --values: %w", err)
	}
	for _, part := range []func(context.Context) error{p.checkLeader, p.checkAccount, p.checkMembers, p.planCRDs, p.planKey} {
		if err := part(ctx); err != nil {
			return nil, err
		}
	}
	p.checkNames()
	p.checkAuthors()
	p.checkSettings()
	omitted, err = p.planObjects(ctx, omitted)
	if err != nil {
		return nil, err
	}
	slices.Sort(omitted)
	values[valueOmitted] = omitted
	p.Plan.Values, err = yaml.Marshal(values)
	return &p.Plan, err
}

// isHandedOver is true for a Helm release that has Mizzen's chart already, and may still have objects to replace.
func (p *planner) isHandedOver() bool { return p.before.chartName == p.Chart.Name() }
