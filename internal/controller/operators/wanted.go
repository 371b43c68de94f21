package operators

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/operator"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/store/tracker"
)

const trackersPerPage = 200

// checkWanted sets the condition Wanted. It checks the Applications in spec.wantedBy in turn, and reads every tracker only when
// none of them wants the operator any more, or if search is set.
func (s *scope) checkWanted(ctx context.Context, search bool) (err error) {
	if r := s.registration; r.Spec.Policy == extensions.InstallAlways && r.DeletionTimestamp == nil && s.refusal == nil {
		selected, err := operator.SelectedClusters(r, s.clusters.Fleet())
		if err != nil {
			return err
		}
		if slices.Contains(selected, s.object.Spec.Cluster) {
			s.set(extensions.ConditionWanted, yes, extensions.ReasonAlways, "")
			return nil
		}
	}
	wantedBy := s.object.Spec.WantedBy
	for ; len(wantedBy) > 0; wantedBy = wantedBy[1:] {
		if wants, err := s.stillWants(ctx, wantedBy[0]); err != nil {
			return err
		} else if wants {
			break
		}
	}
	if len(wantedBy) == 0 && (search || !s.object.Is(extensions.ConditionWanted, no)) {
		wantedBy, err = s.searchTrackers(ctx)
		if err != nil {
			return err
		}
	}
	if !slices.Equal(wantedBy, s.object.Spec.WantedBy) {
		status := s.object.Status.DeepCopy()
		s.object.Spec.WantedBy = wantedBy
		err := s.Client.Update(ctx, s.object)
		s.object.Status = *status
		if err != nil {
			return external.MarkConflict(err)
		}
	}
	if len(wantedBy) == 0 {
		s.set(extensions.ConditionWanted, no, extensions.ReasonNoApplications, "")
		return nil
	}
	s.set(extensions.ConditionWanted, yes, extensions.ReasonApplications, "By "+wantedBy[0]+", and perhaps others")
	// While objects exist, deleting those of the listed Application causes the next reconcile. Otherwise nothing would.
	s.poll = s.poll || !s.object.Is(extensions.ConditionRequired, yes)
	return nil
}

// stillWants reports whether an Application still needs the operator. One that has asked counts until its run is over, even if
// it tracks no such object yet.
func (s *scope) stillWants(ctx context.Context, name string) (bool, error) {
	app := &v1beta1.Application{}
	app.Namespace, app.Name, _ = strings.Cut(name, "/")
	err := s.server.Get(ctx, client.ObjectKeyFromObject(app), app)
	if client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading Application %s: %w", name, err)
	}
	s.poll = s.poll || app.DeletionTimestamp != nil
	exists := err == nil && app.DeletionTimestamp == nil
	isRunning := app.Status.Workflow == nil || !app.Status.Workflow.Finished || app.Status.ObservedGeneration != app.Generation
	isWaiting := app.Status.Conditions.Get(v1beta1.ConditionOperatorsReady).Status == corev1.ConditionFalse
	if exists && (isRunning || isWaiting) {
		return true, nil
	}
	trackers, err := tracker.Read(ctx, s.server, s.clusters, app, s.options.DecompressedBytes)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(trackers.All(), func(t *inventory.Tracker) bool { return slices.ContainsFunc(t.Entries, s.needsOperator) }), nil
}

func (s *scope) searchTrackers(ctx context.Context) (wantedBy []string, err error) {
	own := client.ObjectKey{Namespace: s.options.SystemNamespace, Name: applicationName(s.object)}
	err = s.eachTracker(ctx, func(owner client.ObjectKey, entries []v1beta1.ManagedResource) bool {
		if owner != own && !slices.Contains(wantedBy, owner.String()) && slices.ContainsFunc(entries, s.needsOperator) {
			wantedBy = append(wantedBy, owner.String())
		}
		return len(wantedBy) < operator.MaxWantedBy
	})
	return wantedBy, err
}

// eachTracker reads the trackers of all shards from the server, until see returns false.
func (s *shared) eachTracker(ctx context.Context, see func(owner client.ObjectKey, entries []v1beta1.ManagedResource) bool) error {
	for next := ""; ; {
		var page v1beta1.ResourceTrackerList
		if err := s.server.List(ctx, &page, client.Limit(trackersPerPage), client.Continue(next)); err != nil {
			return fmt.Errorf("listing trackers: %w", err)
		}
		for _, t := range page.Items {
			entries, err := tracker.EntriesOf(&t, s.options.DecompressedBytes)
			if err != nil {
				return fmt.Errorf("tracker %s: %w", t.Name, err)
			}
			if owner := live.OwnerOf(t.Labels); owner.Name != "" && !see(owner, entries) {
				return nil
			}
		}
		next = page.Continue
		if next == "" {
			return nil
		}
	}
}

func (s *scope) needsOperator(entry v1beta1.ManagedResource) bool {
	return operator.ClusterName(inventory.KeyOf(entry).Cluster) == s.object.Spec.Cluster && isRegistered(entry, s.registration)
}

// isRegistered takes an entry without a manifest to be of any type.
func isRegistered(entry v1beta1.ManagedResource, r *extensions.OperatorRegistration) bool {
	return !entry.Deleted && slices.ContainsFunc(r.Spec.Resources, func(resource extensions.RegisteredResource) bool {
		manifest := &unstructured.Unstructured{}
		return resource.GroupKind() == inventory.KeyOf(entry).GroupKind &&
			(entry.Raw == nil || manifest.UnmarshalJSON(entry.Raw.Raw) != nil || operator.Covers(&resource, manifest))
	})
}
