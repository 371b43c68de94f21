package deliver

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/render"
)

// Under vela-core, an Application runs although the server refuses the objects of a PostDispatch trait. So it does
// here, with the trait pending and the reason in its message, unless that would cost what the trait had delivered before.
const notApplied = "Not applied: "

// deliverLate delivers the objects of PostDispatch traits.
func (b *batch) deliverLate(ctx context.Context, parcels []*parcel, unitOf func(order int) Unit) {
	b.deliver(ctx, parcels)
	for _, p := range parcels {
		b.errs[p.order] = b.tolerate(unitOf(p.order), p.notes.Sensitive, b.errs[p.order])
	}
}

// tolerate returns the error of a unit's PostDispatch stage, or nil if the unit can go on without that stage.
func (d *Delivery) tolerate(unit Unit, sensitive bool, err error) error {
	if !apierrors.IsInvalid(err) || sensitive {
		return err
	}
	if slices.ContainsFunc(entriesIn(d.Ledger.All()), func(entry v1beta1.ManagedResource) bool {
		return entry.Component == unit.Component.Name && d.stageOf(unit.Component, entry) == v1beta1.StagePostDispatch
	}) {
		return err
	}
	if d.refused == nil {
		d.refused = map[Site]string{}
	}
	d.refused[d.SiteOf(unit)] = notApplied + err.Error()
	delete(d.judged, d.SiteOf(unit))
	return nil
}

// markRefused shows a refusal of this pass, or one that status has, and leaves those traits out of the unit's health.
func (d *Delivery) markRefused(unit Unit, status *v1beta1.ComponentStatus) {
	if !d.hasStage(unit.Component, v1beta1.StagePostDispatch) || d.hasRecorded(unit, v1beta1.StagePostDispatch) || len(status.Traits) != len(unit.Component.Traits) {
		return
	}
	message := d.refused[d.SiteOf(unit)]
	if message == "" {
		if message = Refusal(d.lastHealth(d.SiteOf(unit))); message == "" {
			return
		}
	}
	status.Healthy = status.WorkloadHealthy
	for i, trait := range unit.Component.Traits {
		if render.StageOf(d.definitions(), trait.Type) != v1beta1.StagePostDispatch {
			status.Healthy = status.Healthy && status.Traits[i].Healthy
			continue
		}
		if status.Message == status.Traits[i].Message {
			status.Message = ""
		}
		status.Traits[i] = v1beta1.TraitStatus{Type: status.Traits[i].Type, Pending: true, Message: message}
	}
}

// Refusal returns the message of a trait whose objects the server has refused, if the component has one.
func Refusal(status v1beta1.ComponentStatus) string {
	for _, trait := range status.Traits {
		if trait.Pending && strings.HasPrefix(trait.Message, notApplied) {
			return trait.Message
		}
	}
	return ""
}
