package application

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/operator"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// operatorPoll is for what no watch tells of.
const operatorPoll = 10 * time.Second

// awaitExtensions has the pass repeated at that time, or when an extension, a registration or an installation changes.
func (p *pass) awaitExtensions(at time.Time) {
	p.wakeAt(at)
	if p.waiters.Store(client.ObjectKeyFromObject(p.app), nil); p.changes.Load() != p.changesAtStart {
		p.wakeAt(time.Now())
	}
}

func (r *reconciler) wakeWaiters() {
	r.changes.Add(1)
	for app := range r.waiters.Range {
		r.waiters.Delete(app)
		r.wakeUp(app.(client.ObjectKey))
	}
}

func (p *pass) waitForOperator(message string) error {
	p.awaitExtensions(time.Now().Add(operatorPoll))
	p.awaitedOperator = message
	return &apply.HeldError{Message: message}
}

func (p *pass) registrations(ctx context.Context) (operator.Registrations, error) {
	all, err := p.options.Operators.All(ctx)
	if err != nil {
		return nil, p.waitForOperator(err.Error())
	}
	return all, nil
}

// AwaitOperator implements deliver.Gate.
func (p *pass) AwaitOperator(ctx context.Context, object *unstructured.Unstructured) error {
	all, err := p.registrations(ctx)
	registration, _ := all.Find(object)
	isItsOwn := registration != nil && p.app.Namespace == p.options.SystemDefinitionNamespace && p.app.Labels[extensions.LabelOperator] == registration.Name
	if registration == nil || isItsOwn {
		return err
	}
	cluster := operator.ClusterName(live.DestinationOf(object).Cluster)
	selected, err := operator.SelectedClusters(registration, p.deliverer.Cluster.Fleet())
	if err != nil || !slices.Contains(selected, cluster) {
		return err
	}
	waiting, asked := p.operators[registration.Name+"."+cluster]
	if !asked {
		if waiting, err = p.records().Demand(ctx, p.app, registration, cluster); err != nil {
			return err
		}
		if p.operators == nil {
			p.operators = map[string]string{}
		}
		p.operators[registration.Name+"."+cluster] = waiting
	}
	if waiting != "" {
		return p.waitForOperator(waiting)
	}
	return nil
}

func (p *pass) mover(ctx context.Context, all operator.Registrations) (operator.Mover, error) {
	state, err := p.records().StateOf(ctx, p.app)
	return operator.Mover{State: state, Registrations: all, Clusters: p.deliverer.Cluster, Run: keyOf(p.delivery.Run)}, err
}

// Release implements deliver.Gate.
func (p *pass) Release(ctx context.Context, route operator.Route) (waiting string, err error) {
	route.From, route.To = operator.ClusterName(route.From), operator.ClusterName(route.To)
	if route.From == route.To {
		return "", &render.InvalidError{Problem: "from and to are the same cluster"}
	}
	fleet := p.deliverer.Cluster.Fleet()
	for _, name := range []string{route.From, route.To} {
		if live.ClusterName(name) != "" && !fleet.Has(name) && (name == route.To || !route.Force && !fleet.IsAbandoned(name)) {
			return "", fmt.Errorf("cluster %q is not a member", name)
		}
	}
	all, err := p.registrations(ctx)
	if err != nil || len(all) == 0 {
		return "", err
	}
	mover, err := p.mover(ctx, all)
	if err != nil {
		return "", err
	}
	return mover.Release(p.delivery.AsApplication(ctx), route, p.delivery.Ledger.Refs(), func(source *unstructured.Unstructured) error {
		target := source.DeepCopy()
		live.SendTo(target, route.To)
		return p.AwaitOperator(ctx, target)
	})
}

// Receive implements deliver.Gate.
func (p *pass) Receive(ctx context.Context, manifest apply.Manifest) error {
	if manifest.Ref.Group == "" {
		return nil // no registration can name it
	}
	all, err := p.registrations(ctx)
	if !all.KeepState(manifest.Ref.GroupKind) {
		return err
	}
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(manifest.JSON); err != nil || all.StateOf(object) == nil {
		return err
	}
	mover, err := p.mover(ctx, all)
	if err != nil {
		return err
	}
	waiting, err := mover.Receive(p.delivery.AsApplication(ctx), manifest.Ref, object, func(key live.Key) bool {
		return slices.ContainsFunc(p.delivery.Ledger.Current(p.delivery.Run).Entries, func(entry v1beta1.ManagedResource) bool { return tracker.KeyOf(entry) == key })
	})
	if held, is := errors.AsType[*apply.HeldError](err); is {
		waiting = held.Message
	} else if err != nil || waiting == "" {
		return err
	}
	return p.waitForOperator(waiting)
}

// IsInTransit implements deliver.Gate.
func (p *pass) IsInTransit(ctx context.Context, key live.Key) (bool, error) {
	all, err := p.options.Operators.All(ctx)
	if err != nil && p.app.Status.Workflow.Phase == v1beta1.WorkflowSucceeded {
		return false, nil // no move is under way, so repair need not wait for the registrations
	}
	if !all.KeepState(key.GroupKind) {
		return false, err
	}
	state, err := p.records().StateOf(ctx, p.app)
	return err == nil && state.IsInTransit(operator.ClusterName(key.Cluster), operator.ObjectOf(key)), err
}

// HasUnmovedState implements deliver.Gate. The source of a move has handed its state on.
func (p *pass) HasUnmovedState(ctx context.Context, key live.Key) (bool, error) {
	if key.Group == "" {
		return false, nil // no registration can name it
	}
	all, err := p.registrations(ctx)
	if !all.KeepState(key.GroupKind) {
		return false, err
	}
	moved, err := p.IsInTransit(ctx, key)
	return !moved, err
}

// moves returns those that no successful run has seen to their end.
func (p *pass) moves(ctx context.Context) ([]extensions.StateMove, error) {
	all, err := p.registrations(ctx)
	if !slices.ContainsFunc(p.delivery.Ledger.Refs(), func(ref live.Ref) bool { return all.KeepState(ref.GroupKind) }) {
		return nil, err
	}
	state, err := p.records().StateOf(ctx, p.app)
	if err != nil {
		return nil, err
	}
	return state.Moves, nil
}

// confirmSweep also keeps the source of a move until its target has been taken up.
func (p *pass) confirmSweep(ctx context.Context) error {
	moves, err := p.moves(ctx)
	if err != nil {
		return err
	}
	for _, move := range moves {
		if move.Phase != extensions.MoveDone {
			return &invalidError{fmt.Sprintf(
				"Objects of earlier revisions are kept, because %s is being moved from cluster %s to %s, and no step has delivered it there; deliver it to either",
				move.StateObject, move.From, move.To)}
		}
	}
	return p.confirm(ctx)
}

func (p *pass) reportOperators() {
	if p.awaitedOperator == "" {
		p.app.Status.Conditions.Remove(v1beta1.ConditionOperatorsReady)
	} else {
		p.setCondition(v1beta1.ConditionOperatorsReady, corev1.ConditionFalse, v1beta1.ReasonProgressing, p.awaitedOperator)
	}
}
