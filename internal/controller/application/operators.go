package application

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/operator"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/render"
)

// operatorPoll is for what no watch tells of.
const operatorPoll = 10 * time.Second

// operatorCheck holds objects back until their operator on demand is ready, and looks after the state that operators generate.
// It implements deliver.Check and deliver.OperatorState.
type operatorCheck struct {
	*scope
	// asked says what each installation that has been asked for is waited for, and awaited is the last such wait.
	asked   map[string]string
	awaited string
}

func (o *operatorCheck) waitForOperator(message string) error {
	o.awaitExtensions(time.Now().Add(operatorPoll))
	o.awaited = message
	return &apply.WaitingError{Message: message}
}

func (o *operatorCheck) registrations(ctx context.Context) (operator.Registrations, error) {
	all, err := o.options.Operators.All(ctx)
	if err != nil {
		return nil, o.waitForOperator(err.Error())
	}
	return all, nil
}

func (o *operatorCheck) Check(ctx context.Context, group deliver.Group) error {
	for _, object := range group.Unrecorded() {
		if err := o.await(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

// await returns nil once the operator of an object, if it has a registered one, is ready for it.
func (o *operatorCheck) await(ctx context.Context, object *unstructured.Unstructured) error {
	all, err := o.registrations(ctx)
	registration, _ := all.Find(object)
	isItsOwn := registration != nil && o.app.Namespace == o.options.SystemDefinitionNamespace && o.app.Labels[extensions.LabelOperator] == registration.Name
	if registration == nil || isItsOwn {
		return err
	}
	cluster := operator.ClusterName(live.DestinationOf(object).Cluster)
	selected, err := operator.SelectedClusters(registration, o.deliverer.Cluster.Fleet())
	if err != nil || !slices.Contains(selected, cluster) {
		return err
	}
	waiting, asked := o.asked[registration.Name+"."+cluster]
	if !asked {
		waiting, err = o.states().RequestOperator(ctx, o.app, registration, cluster)
		if err != nil {
			return err
		}
		if o.asked == nil {
			o.asked = map[string]string{}
		}
		o.asked[registration.Name+"."+cluster] = waiting
	}
	if waiting != "" {
		return o.waitForOperator(waiting)
	}
	return nil
}

func (o *operatorCheck) mover(ctx context.Context, d *deliver.Delivery, all operator.Registrations) (operator.Mover, error) {
	state, err := o.states().StateOf(ctx, o.app)
	return operator.Mover{State: state, Registrations: all, Clusters: o.deliverer.Cluster, Run: d.Target.Run.Key()}, err
}

// moveState is the work of a move-state step.
func (o *operatorCheck) moveState(ctx context.Context, d *deliver.Delivery, route operator.Route) (waiting string, err error) {
	route.From, route.To = operator.ClusterName(route.From), operator.ClusterName(route.To)
	if route.From == route.To {
		return "", &render.InvalidError{Problem: "from and to are the same cluster"}
	}
	fleet := o.deliverer.Cluster.Fleet()
	for _, name := range []string{route.From, route.To} {
		if live.ClusterName(name) != "" && !fleet.Has(name) && (name == route.To || !route.Force && !fleet.IsAbandoned(name)) {
			return "", fmt.Errorf("cluster %q is not a member", name)
		}
	}
	all, err := o.registrations(ctx)
	if err != nil || len(all) == 0 {
		return "", err
	}
	mover, err := o.mover(ctx, d, all)
	if err != nil {
		return "", err
	}
	return mover.HandOver(d.Client.AsApplication(ctx), route, d.Inventory().All.Refs(), func(source *unstructured.Unstructured) error {
		// An object must not be given up on one cluster while a window keeps it from the other.
		if err := cmp.Or(d.CheckCluster(ctx, route.From), d.CheckCluster(ctx, route.To)); err != nil {
			return err
		}
		target := source.DeepCopy()
		live.SendTo(target, route.To)
		return o.await(ctx, target)
	})
}

func (o *operatorCheck) Receive(ctx context.Context, d *deliver.Delivery, manifest apply.Manifest) error {
	if manifest.Ref.Group == "" {
		return nil // no registration can name it
	}
	all, err := o.registrations(ctx)
	if !all.KeepState(manifest.Ref.GroupKind) {
		return err
	}
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(manifest.JSON); err != nil || all.StateOf(object) == nil {
		return err
	}
	mover, err := o.mover(ctx, d, all)
	if err != nil {
		return err
	}
	waiting, err := mover.Receive(d.Client.AsApplication(ctx), manifest.Ref, object, func(key live.Key) bool {
		return inventory.Trackers{d.Inventory().Current}.Keys().Has(key)
	})
	if wait, is := errors.AsType[*apply.WaitingError](err); is {
		waiting = wait.Message
	} else if err != nil || waiting == "" {
		return err
	}
	return o.waitForOperator(waiting)
}

func (o *operatorCheck) IsInTransit(ctx context.Context, key live.Key) (bool, error) {
	all, err := o.options.Operators.All(ctx)
	if err != nil && o.app.Status.Workflow.Phase == v1beta1.WorkflowSucceeded {
		return false, nil // no move is under way, so repair need not wait for the registrations
	}
	if !all.KeepState(key.GroupKind) {
		return false, err
	}
	state, err := o.states().StateOf(ctx, o.app)
	return err == nil && state.IsInTransit(operator.ClusterName(key.Cluster), operator.ObjectOf(key)), err
}

// HasUnmovedState is false for the source of a move, which has handed its state on.
func (o *operatorCheck) HasUnmovedState(ctx context.Context, key live.Key) (bool, error) {
	if key.Group == "" {
		return false, nil // no registration can name it
	}
	all, err := o.registrations(ctx)
	if !all.KeepState(key.GroupKind) {
		return false, err
	}
	moved, err := o.IsInTransit(ctx, key)
	return !moved, err
}

// moves returns those that no successful run has seen to their end.
func (o *operatorCheck) moves(ctx context.Context, trackers inventory.Trackers) ([]extensions.StateMove, error) {
	all, err := o.registrations(ctx)
	if !slices.ContainsFunc(trackers.Refs(), func(ref live.Ref) bool { return all.KeepState(ref.GroupKind) }) {
		return nil, err
	}
	state, err := o.states().StateOf(ctx, o.app)
	if err != nil {
		return nil, err
	}
	return state.Moves, nil
}

// requireMovesDone keeps the source of a move until its target has been taken up.
func (o *operatorCheck) requireMovesDone(ctx context.Context, trackers inventory.Trackers) error {
	moves, err := o.moves(ctx, trackers)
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
	return nil
}
