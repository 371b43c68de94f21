package members

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/internal/kube/cluster"
)

// records deactivates the record of an abandoned cluster that has joined again. If the record stayed active, the cluster's
// objects would be forgotten the next time that its Secret went missing.
type records struct {
	fleet     *cluster.Fleet
	reader    client.Reader
	writer    client.Writer
	namespace string
}

func (r records) keep(ctx context.Context) {
	changed := newSignal()
	r.fleet.OnChange(func(string) { changed.notify() })
	var retry <-chan time.Time
	for going := true; going; going = changed.wait(ctx, retry) {
		retry = nil
		if err := r.review(ctx); err != nil && ctx.Err() == nil {
			klog.ErrorS(err, "Could not review the records of abandoned clusters")
			retry = time.After(recheckPeriod)
		}
	}
}

func (r records) review(ctx context.Context) error {
	if all, _ := r.fleet.Members(); len(all) == 0 {
		return nil
	}
	var active corev1.ConfigMapList
	if err := r.reader.List(ctx, &active, client.InNamespace(r.namespace), client.MatchingLabels{cluster.LabelAbandoned: "true"}); err != nil {
		return err
	}
	var failures []error
	for i := range active.Items {
		failures = append(failures, client.IgnoreNotFound(r.deactivateIfRejoined(ctx, &active.Items[i])))
	}
	return errors.Join(failures...)
}

func (r records) deactivateIfRejoined(ctx context.Context, record *corev1.ConfigMap) error {
	name := record.Data[cluster.AbandonedKey]
	member, found := r.fleet.Member(name)
	if !found {
		return nil
	}
	// From the server: the fleet may still have the Secret that was removed just before the record was made.
	var secret corev1.Secret
	if err := r.reader.Get(ctx, client.ObjectKey{Namespace: member.Namespace, Name: name}, &secret); err != nil || !isLater(&secret, record) {
		return err
	}
	before := record.DeepCopy()
	record.Labels[cluster.LabelAbandoned] = "false"
	if err := r.writer.Patch(ctx, record, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	klog.InfoS("An abandoned cluster has joined again, so its record is deactivated", "cluster", name, "record", klog.KObj(record))
	return nil
}

// isLater reports whether the Secret is newer than the record. The same second counts as newer, which is the safe side: an
// inactive record only keeps objects tracked.
func isLater(secret *corev1.Secret, record *corev1.ConfigMap) bool {
	if uid := record.Data[cluster.AbandonedSecretKey]; uid != "" {
		return uid != string(secret.UID)
	}
	return !secret.CreationTimestamp.Before(&record.CreationTimestamp)
}
