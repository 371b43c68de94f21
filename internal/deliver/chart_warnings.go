package deliver

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/status"
)

// chartWarnings returns what the latest record of each Helm release warns of, whether a component or a step has installed it.
func (d *Delivery) chartWarnings(ctx context.Context) (warnings status.ChartWarnings) {
	var done live.Key
	for _, ref := range d.helmRecords() {
		release, _, _ := ref.HelmRecord()
		key := live.Key{Cluster: ref.Cluster, NamespacedName: release}
		if key == done {
			continue
		}
		secret, watched := d.shared.Cluster.Peek(ctx, ref)
		if !watched {
			secret, _ = d.Client.Fetch(ctx, ref) // health and repair report a record that cannot be read
		}
		if secret == nil || secret.Owner != d.Target.Owner() {
			continue
		}
		done = key
		notes, where := helm.NotesOf(secret), ""
		if ref.Cluster != "" {
			where = "cluster " + ref.Cluster + ", "
		}
		if notes.CRDs.Outdated != "" {
			warnings.OutdatedCRDs = append(warnings.OutdatedCRDs, fmt.Sprintf("%sHelm release %s: %s", where, release, notes.CRDs.Outdated))
		}
		if notes.StaleDigest {
			warnings.StaleDigests = append(warnings.StaleDigests, where+helm.DescribeStaleDigest(release))
		}
	}
	return warnings
}

// helmRecords returns the records that runs have delivered, by Helm release, and of each the latest first.
func (d *Delivery) helmRecords() (refs []live.Ref) {
	for _, t := range d.trackers.All() {
		for _, entry := range t.Entries {
			isRecord := entry.Kind == "Secret" && inventory.KeyOf(entry).IsHelmRecord()
			if isRecord && !entry.Deleted && !inventory.MetadataOf(entry).Unmanaged {
				refs = append(refs, inventory.RefOf(entry))
			}
		}
	}
	slices.SortFunc(refs, func(a, b live.Ref) int {
		releaseA, versionA, _ := a.HelmRecord()
		releaseB, versionB, _ := b.HelmRecord()
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(releaseA.String(), releaseB.String()), cmp.Compare(versionB, versionA))
	})
	return refs
}
