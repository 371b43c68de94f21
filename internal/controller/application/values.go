package application

import (
	"context"
	"strings"

	ctrl "sigs.k8s.io/controller-runtime"

	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// suffixOfRun returns valuesSuffix in the form that status has. A run that began with the plain hash keeps that, so neither an
// upgrade nor a swap starts another.
func (p *pass) suffixOfRun(ctx context.Context, chosen *revision.Revision) (string, error) {
	suffix := p.valuesSuffix(p.asMaintainer(ctx), chosen) // a change must show, even if its run has to wait
	if run := p.app.Status.Workflow; run != nil && run.AppRevision == chosen.Ref.Name+suffix {
		return suffix, nil
	}
	return helm.KeyedSuffix(ctx, p.options.Key, &chosen.Snapshot.Application, suffix)
}

// valuesSuffix returns what the data behind charts' valuesFrom adds to the key of a revision's run, and has its sources watched.
// While a source cannot be read the key stays as it is: an error is no change, and the next run that needs the source reports it.
func (p *pass) valuesSuffix(ctx context.Context, chosen *revision.Revision) string {
	read := func(ctx context.Context, ref live.Ref) (*live.Object, error) {
		object, err := p.deliverer.Cluster.Fetch(p.delivery.AsApplication(ctx), ref)
		if object != nil {
			p.delivery.Await(live.Interest{Ref: ref}, object.ResourceVersion)
		} else if err == nil {
			p.delivery.Await(live.Interest{Ref: ref}, "")
		}
		return object, err
	}
	suffix, err := helm.KeySuffix(ctx, read, p.app.Namespace, chosen.Snapshot.Application.Spec.Components)
	if err == nil {
		return suffix
	}
	ctrl.LoggerFrom(ctx).V(1).Info("Could not read a chart's values", "cause", err.Error())
	if run := p.app.Status.Workflow; run != nil && strings.HasPrefix(run.AppRevision, chosen.Ref.Name+helm.KeySeparator) {
		return strings.TrimPrefix(run.AppRevision, chosen.Ref.Name)
	}
	return ""
}
