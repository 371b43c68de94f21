package antiaffinity

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/external/vsphere"
)

const maxMessageBytes = 8 << 10

// report is what a reconcile has found.
type report struct {
	// notice explains why modules are not being kept up to date, if that is not due to a failure: a pause, for example.
	notice   extensions.Condition
	failures []string
	retries  []*external.Error
	hosts    map[placement]int32
	skipped  []extensions.SkippedGroup
	// allGroupsChecked is set if every group was looked at.
	allGroupsChecked bool
	// finalized is set once the finalizer is gone.
	finalized bool
}

func (r *report) setNotice(reason, message string) {
	r.notice = extensions.Condition{Status: metav1.ConditionFalse, Severity: extensions.SeverityInfo, Reason: reason, Message: message}
}

func (r *report) fail(group string, err error) {
	failure := external.Classify(err)
	r.failures = append(r.failures, strings.TrimPrefix(group+": "+failure.Message, ": "))
	r.retries = append(r.retries, failure)
}

// condition is the zero value while no module is wanted.
func (rc *reconciliation) condition() extensions.Condition {
	failures, pending := slices.Clone(rc.failures), false
	for _, m := range rc.modules {
		ready := m.resource.Status.Conditions.Get(extensions.ConditionReady)
		failed := ready.Severity != "" && ready.Severity != extensions.SeverityInfo
		if failed && rc.notice.Reason != extensions.ReasonPaused {
			failures = append(failures, m.String()+": "+ready.Message)
		}
		pending = pending || !m.resource.IsReady() || m.resource.DeletionTimestamp != nil
	}
	switch {
	case len(failures) > 0:
		slices.Sort(failures)
		message := strings.Join(slices.Compact(failures), "; ")
		return extensions.Condition{
			Status: metav1.ConditionFalse, Severity: extensions.SeverityWarning, Reason: extensions.ReasonClusterModuleSetupFailed,
			Message: external.Truncate(message, maxMessageBytes),
		}
	case rc.notice.Reason != "":
		return rc.notice
	case pending:
		return extensions.Condition{Status: metav1.ConditionFalse, Severity: extensions.SeverityInfo, Reason: extensions.ReasonReconciling, Message: "Modules are being written"}
	case len(rc.modules) > 0:
		return extensions.Condition{Status: metav1.ConditionTrue, Reason: extensions.ReasonSucceeded}
	}
	return extensions.Condition{}
}

func (rc *reconciliation) listModules() (list []extensions.ClusterModule) {
	if rc.cluster.managedByCAPV {
		return rc.cluster.modules
	}
	for _, m := range rc.modules {
		hosts, counted := rc.hosts[m.placement]
		for _, before := range rc.object.Status.Modules {
			if !counted && m.placement == (placement{before.GroupReference, before.ComputeCluster}) {
				hosts = before.Hosts
			}
		}
		members, _ := strconv.ParseInt(m.resource.Status.Details[vsphere.DetailMembers], 10, 32) // none until it is observed
		list = append(list, extensions.ClusterModule{
			GroupReference: m.GroupReference, ComputeCluster: m.computeCluster, ModuleUUID: m.resource.Status.ID, Members: int32(members), Hosts: hosts,
		})
	}
	slices.SortFunc(list, func(a, b extensions.ClusterModule) int {
		return cmp.Or(cmp.Compare(a.String(), b.String()), cmp.Compare(a.ComputeCluster, b.ComputeCluster), cmp.Compare(a.ModuleUUID, b.ModuleUUID))
	})
	return list
}

// saveStatus stores status if it has changed.
func (rc *reconciliation) saveStatus(ctx context.Context) error {
	status, stored, condition := &rc.object.Status, rc.object.Status.DeepCopy(), rc.condition()
	status.ObservedGeneration, status.Modules = rc.object.Generation, rc.listModules()
	if rc.allGroupsChecked || rc.cluster.managedByCAPV {
		status.Skipped = rc.skipped
	}
	if condition.Reason == "" {
		status.Conditions = nil
	} else {
		condition.Type, condition.ObservedGeneration = extensions.ConditionClusterModulesAvailable, rc.object.Generation
		status.Conditions.Set(condition)
	}
	recordMetrics(rc.object)
	if equality.Semantic.DeepEqual(stored, status) {
		return nil
	}
	ctx, cancel := external.StatusWriteContext(ctx)
	defer cancel()
	err := rc.Client.Status().Update(ctx, rc.object)
	newWarning := condition.Severity == extensions.SeverityWarning && stored.Conditions.Get(condition.Type).Message != condition.Message
	if err == nil && newWarning {
		rc.Events.Event(rc.object, corev1.EventTypeWarning, condition.Reason, condition.Message)
	}
	return err
}
