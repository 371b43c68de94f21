package helm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"helm.sh/helm/v4/pkg/release/common"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"mizzen.dev/mizzen/internal/kube/live"
)

// Revision is a stored record, as its metadata describes it.
type Revision struct {
	Version int
	Status  common.Status
	// Owned is false for a record that no Application has labelled.
	Owned bool

	// input is that of the record's Notes.
	input string
}

// IsDeployed reports whether the revision is in service.
func (r Revision) IsDeployed() bool { return r.Status == common.StatusDeployed }

func (r Revision) hasServed() bool { return r.IsDeployed() || r.Status == common.StatusSuperseded }

// IsFinal reports whether an Application owns the record and it is neither deployed nor pending, so that it will not change
// again.
func (r Revision) IsFinal() bool { return r.Owned && !r.IsDeployed() && !r.Status.IsPending() }

// history returns the revisions of a Helm release, the oldest first. It also returns the record of the last one, unless that
// cannot be read or is not trusted.
func (r *Renderer) history(ctx context.Context, req request) (revisions []Revision, latest *Record, err error) {
	names, err := r.Cluster.MetadataOf(req.Cluster)
	if err != nil {
		return nil, nil, err
	}
	list, err := names.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(req.release.Namespace).
		List(ctx, metav1.ListOptions{LabelSelector: labels.Set{"owner": "helm", "name": req.release.Name}.String()})
	if err != nil {
		return nil, nil, fmt.Errorf("listing the revisions of the Helm release %s: %w", req.release, err)
	}
	for _, secret := range list.Items {
		version, err := strconv.Atoi(secret.Labels["version"])
		if err != nil || secret.Name != recordName(req.release.Name, version) {
			continue
		}
		owner := live.OwnerOf(secret.Labels)
		if owner.Name != "" && owner != req.App {
			return nil, nil, fmt.Errorf("the Helm release %s is managed by other application %s", req.release, owner)
		}
		revisions = append(revisions, Revision{
			Version: version, Status: common.Status(secret.Labels["status"]), Owned: owner.Name != "", input: notesIn(secret.Annotations).Input,
		})
	}
	if len(revisions) == 0 {
		return nil, nil, nil
	}
	slices.SortFunc(revisions, func(a, b Revision) int { return cmp.Compare(a.Version, b.Version) })
	last := revisions[len(revisions)-1]
	if !last.Owned && last.Status.IsPending() {
		return nil, nil, fmt.Errorf("someone else is at work on the Helm release %s: revision %d is %s", req.release, last.Version, last.Status)
	}
	object, err := r.Cluster.Fetch(ctx, RecordRef(req.Cluster, req.release, last.Version))
	if err != nil {
		return nil, nil, fmt.Errorf("reading revision %d of the Helm release %s: %w", last.Version, req.release, err)
	}
	if object != nil {
		latest, _ = ReadRecord(object.JSON) // a new revision replaces one that is damaged
	}
	if latest != nil && latest.Key() != req.release {
		latest = nil
	}
	if latest != nil && req.Trusts != nil {
		if trusted, err := req.Trusts(ctx, latest); !trusted || err != nil {
			return revisions, nil, err
		}
	}
	return revisions, latest, nil
}

// isInstalled reports whether the next revision is an upgrade.
func isInstalled(revisions []Revision) bool {
	return slices.ContainsFunc(revisions, Revision.hasServed) && revisions[len(revisions)-1].Status != common.StatusUninstalled
}

// lastServedWith returns the number of the last revision that has served with an input, or 0.
func lastServedWith(input string, revisions []Revision) int {
	for _, revision := range slices.Backward(revisions) {
		if revision.hasServed() && revision.input == input {
			return revision.Version
		}
	}
	return 0
}
