package externalresource

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
)

// maxApplies is how many writes in a row are normal; one more counts as a failure. A resource whose ID the system assigns takes two.
const maxApplies = 2

// converge takes the resource one step towards its spec, and returns when to requeue.
func (rc *reconciliation) converge(ctx context.Context) (time.Duration, error) {
	done, err := rc.connect(ctx)
	if err != nil {
		return 0, err
	}
	defer done()
	claim, err := rc.claim(ctx)
	if err != nil {
		return 0, err
	}
	if !controllerutil.ContainsFinalizer(rc.object, extensions.Finalizer) {
		controllerutil.AddFinalizer(rc.object, extensions.Finalizer)
		if err := rc.saveMetadata(ctx); err != nil {
			return 0, err
		}
	}
	if rc.object.Status.Operation != nil {
		return rc.poll(ctx)
	}
	if err := rc.readInputs(ctx); err != nil {
		return 0, err
	}
	found, err := rc.observe(ctx)
	unclaimed := found.Exists && !rc.request.Ours
	switch {
	case err != nil:
		return 0, err
	case rc.policy == extensions.PolicySkip && !found.Exists:
		return 0, &external.Error{Reason: rc.provider.Type.NotFoundReason, Message: "the resource does not exist, and the policy skip does not create it"}
	case rc.policy != extensions.PolicySkip && unclaimed && !rc.object.Spec.Adopt:
		return 0, external.Invalid(extensions.ReasonAlreadyExists,
			"%s exists, and was not created by this object; set adopt to take it over, or the policy skip to read it", rc.request.ID)
	case found.Busy != "":
		return rc.waitFor(extensions.ReasonReconciling, found.Busy, 0), nil
	case rc.policy == extensions.PolicySkip:
		return rc.markReady(ctx, found)
	case !rc.isAsApplied(found):
		return rc.apply(ctx, claim, found)
	}
	// The first fingerprint after a write is the baseline. Any later difference from it is drift.
	status, observed := &rc.object.Status, rc.hash(found.Fingerprint)
	status.ObservedHash = cmp.Or(status.ObservedHash, observed)
	if status.ObservedHash == observed {
		return rc.markReady(ctx, found)
	}
	return rc.apply(ctx, claim, found)
}

func (rc *reconciliation) observe(ctx context.Context) (found external.Observation, err error) {
	if rc.request.ID == "" {
		return found, nil
	}
	if outputs := rc.object.Spec.Outputs; outputs != nil {
		rc.request.Outputs = outputs.Values
	}
	found, err = rc.provider.Observe(ctx, rc.request)
	rc.countCall("observe", err)
	if err == nil {
		rc.object.Status.Details = found.Details
	}
	return found, err
}

// isAsApplied reports whether the present spec has been applied, and the provider sees no difference from it.
func (rc *reconciliation) isAsApplied(found external.Observation) bool {
	applied := rc.request.Ours && rc.object.Status.AppliedHash == rc.requestHash()
	return applied && found.Exists && !found.Differs
}

func (rc *reconciliation) markReady(ctx context.Context, found external.Observation) (time.Duration, error) {
	if err := rc.writeOutputs(ctx, found); err != nil {
		return 0, err
	}
	rc.states.resetAttempts(rc.state)
	rc.setReady(metav1.ConditionTrue, "", extensions.ReasonSucceeded, "")
	return external.Jittered(rc.provider.Type.Resync), nil
}

func (rc *reconciliation) apply(ctx context.Context, claim external.Claim, found external.Observation) (time.Duration, error) {
	status, wasOurs := &rc.object.Status, rc.request.Ours
	if status.AppliedHash == rc.requestHash() && rc.object.IsReady() {
		rc.Events.Event(rc.object, corev1.EventTypeWarning, "Drifted", "The resource was changed or deleted outside Kubernetes, and is being restored")
	}
	if claim.Assigned && !found.Exists {
		rc.warnOfOrphan()
		status.ID, rc.request.ID = "", ""
	}
	// The claim and the cleared hashes are stored before the write. After a crash, the resource is then known to be ours, and is written again.
	if err := rc.recordClaim(ctx, claim); err != nil {
		return 0, err
	}
	status.AppliedHash, status.ObservedHash = "", ""
	if ready := status.Conditions.Get(extensions.ConditionReady); ready.Status != metav1.ConditionFalse || ready.ObservedGeneration != rc.object.Generation {
		rc.setReady(metav1.ConditionFalse, extensions.SeverityInfo, extensions.ReasonReconciling, "The resource is being written")
	}
	if err := rc.saveStatus(ctx); err != nil {
		return 0, err
	}

	progress, err := rc.provider.Apply(ctx, rc.request)
	rc.countCall("apply", err)
	rc.mustSave = true
	if err != nil {
		failure := external.Classify(err)
		nothingCreated := failure.Final && !found.Exists
		// A transient refusal does not rule out that an earlier write, whose answer was lost, is still creating the resource.
		mayStillAppear := wasOurs && !claim.Assigned && failure.Retry != external.RetryOnChange
		if nothingCreated && !mayStillAppear {
			rc.releaseClaim() // whatever appears under that name now is someone else's
		}
		return 0, err
	}
	if progress.ID != "" {
		status.ID = progress.ID
	}
	return rc.advance(extensions.Operation{Kind: extensions.OperationApply, Generation: rc.object.Generation, Hash: rc.requestHash()}, progress)
}

func (rc *reconciliation) applied(hash string) (time.Duration, error) {
	rc.object.Status.AppliedHash = hash
	rc.state.applies++
	if rc.state.applies > maxApplies {
		return 0, fmt.Errorf("the resource is still not as described after %d writes or more", maxApplies)
	}
	return external.Immediately, nil
}

// warnOfOrphan emits an event if a resource may have been created without its ID being recorded.
func (rc *reconciliation) warnOfOrphan() {
	if status := &rc.object.Status; status.Claim != "" && status.ID == "" {
		rc.Events.Eventf(rc.object, corev1.EventTypeWarning, "PossibleOrphan",
			"An attempt to create %s was cut off before its ID was recorded. An empty one may be left there; it will not be deleted", status.Claim)
	}
}
