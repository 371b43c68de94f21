package externalresource

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
)

const maxMessageBytes = 2 << 10

func (rc *reconciliation) setReady(status metav1.ConditionStatus, severity extensions.Severity, reason, message string) {
	rc.object.Status.Conditions.Set(extensions.Condition{
		Type: extensions.ConditionReady, Status: status, Severity: severity, Reason: reason, Message: message, ObservedGeneration: rc.object.Generation,
	})
}

// fail shows a failure, and returns when to try again.
func (rc *reconciliation) fail(ctx context.Context, err error) time.Duration {
	if errors.Is(ctx.Err(), context.Canceled) {
		return 0 // the process is stopping
	}
	failure := external.Classify(err)
	before, message := rc.stored.Conditions.Get(extensions.ConditionReady), rc.redact(ctx, failure.Message)
	rc.setReady(metav1.ConditionFalse, failure.Severity(), failure.Reason, message)
	if before.Reason != failure.Reason && failure.Reason != extensions.ReasonWaitingForOwner {
		rc.Events.Event(rc.object, corev1.EventTypeWarning, failure.Reason, message)
		ctrl.LoggerFrom(ctx).Info("The resource is not ready", "reason", failure.Reason, "cause", message)
	}
	rc.state.retryAfter = time.Now().Add(failure.After)
	return external.RetryDelay(failure, rc.states.failureBackoff.When(rc.state.key), cmp.Or(rc.provider.Type.Resync, rc.options.Resync))
}

// redact removes the secret values that an outside system has quoted.
func (rc *reconciliation) redact(ctx context.Context, message string) string {
	operation := rc.stored.Operation
	applying := operation != nil && operation.Kind == extensions.OperationApply
	if applying && len(rc.object.Spec.SecretInputs) > 0 {
		if err := rc.readInputs(ctx); err != nil || rc.requestHash() != operation.Hash {
			return "the cause is withheld, since it may quote a secret input that has changed"
		}
	}
	for _, input := range rc.request.Inputs {
		if value := strings.TrimSpace(string(input.Value)); value != "" {
			quoted, _ := json.Marshal(value) // a string always encodes
			message = strings.NewReplacer(value, "(secret)", string(quoted[1:len(quoted)-1]), "(secret)").Replace(message)
		}
	}
	return external.Truncate(message, maxMessageBytes)
}

// saveStatus writes status if it has changed. Before an outside write it fails on a conflict, since the edited object may no longer
// want that write. After one, the result must not be lost: status is overwritten, or else kept for the next reconcile.
func (rc *reconciliation) saveStatus(ctx context.Context) (err error) {
	if equality.Semantic.DeepEqual(rc.stored, &rc.object.Status) {
		rc.state.unsaved = nil
		return nil
	}
	ctx, cancel := external.StatusWriteContext(ctx)
	defer cancel()
	if rc.mustSave {
		rc.state.unsaved = rc.object.Status.DeepCopy()
		err = rc.overwriteStatus(ctx)
	} else {
		err = rc.Client.Status().Update(ctx, rc.object)
	}
	if err == nil {
		rc.stored, rc.state.unsaved = rc.object.Status.DeepCopy(), nil
	}
	return external.MarkConflict(err)
}

func (rc *reconciliation) overwriteStatus(ctx context.Context) error {
	type step struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	patch, err := json.Marshal([]step{{"test", "/metadata/uid", rc.object.UID}, {"add", "/status", rc.object.Status}})
	if err != nil {
		return err
	}
	return rc.Client.Status().Patch(ctx, rc.object, client.RawPatch(types.JSONPatchType, patch))
}

// saveMetadata updates the object, and keeps the status that this reconcile has worked out, which the server's answer lacks.
func (rc *reconciliation) saveMetadata(ctx context.Context) error {
	status := rc.object.Status.DeepCopy()
	err := rc.Client.Update(ctx, rc.object)
	rc.object.Status = *status
	return external.MarkConflict(err)
}
