package deliver

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver/companion"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
)

// recordTrust is what the trackers say of the manifest and the hooks in a release's record.
type recordTrust int

const (
	// releaseUnknown says that they have a digest of no record of the release, as when it is being adopted.
	releaseUnknown recordTrust = iota
	// recordChanged says that they have digests of the release, and none is of this content.
	recordChanged
	// recordUnchecked says that they list the record, and its digest is yet to be taken.
	recordUnchecked
	recordMatches
)

var errRecordChanged = errors.New("its record is not as it was delivered, so someone else may have written them; put the record back to run them")

// recordChecker holds the trackers as they were when it was made, so a render may use it in the background.
type recordChecker struct {
	digests  *companion.Store
	cluster  string
	trackers inventory.Trackers
}

func (d *Delivery) recordChecker(cluster string) recordChecker {
	app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: d.Target.App.Namespace, Name: d.Target.App.Name}}
	return recordChecker{digests: d.shared.Companions(app), cluster: cluster, trackers: d.trackers.All()}
}

// check also returns the digest of the record.
func (c recordChecker) check(ctx context.Context, record *helm.Record) (trust recordTrust, digest string, err error) {
	digest, err = c.digests.Digest(ctx, record.Fingerprint())
	if err != nil {
		return recordChanged, "", err
	}
	var known, listed, noted bool
	for _, entry := range c.trackers.Entries() {
		key := inventory.KeyOf(entry)
		release, version, isRecord := key.HelmRecord()
		if !isRecord || release != record.Key() || key.Cluster != c.cluster || !companion.NeedsDigest(entry) {
			continue
		}
		own, isThis := inventory.MetadataOf(entry).Digest, version == record.Version
		if isThis && own == digest {
			return recordMatches, digest, nil
		}
		checkable, err := c.digests.CanCheck(ctx, own)
		if err != nil {
			return recordChanged, "", err
		}
		known, listed, noted = known || checkable, listed || isThis, noted || isThis && checkable
	}
	switch {
	case listed && !noted:
		return recordUnchecked, digest, nil
	case known:
		return recordChanged, digest, nil
	default:
		return releaseUnknown, digest, nil
	}
}

// trusts reports whether a run may deliver what a record holds.
func (c recordChecker) trusts(ctx context.Context, record *helm.Record) (bool, error) {
	trust, _, err := c.check(ctx, record)
	return trust != recordChanged, err
}

// noteAdopted takes the digest of the deployed revision of a release that is being adopted, since options.atomic may return to it.
func (in *installation) noteAdopted(ctx context.Context) error {
	var entries []inventory.Entry
	for _, revision := range in.History {
		if !revision.IsDeployed() {
			continue
		}
		record, err := in.readRecord(ctx, revision)
		if err != nil {
			return err
		}
		if record == nil {
			continue
		}
		trust, digest, err := in.d.recordChecker(in.Cluster).check(ctx, record)
		if err != nil {
			return err
		}
		if trust == releaseUnknown {
			entries = append(entries, companion.WithDigest(in.unmanagedEntry(helm.RecordRef(in.Cluster, in.release, revision.Version), false), digest))
		}
	}
	return in.record(ctx, entries)
}

// lastGood returns the latest deployed record that is as it was delivered, or nil.
func (in *installation) lastGood(ctx context.Context) (*helm.Record, error) {
	for _, revision := range slices.Backward(in.History) {
		if !revision.IsDeployed() {
			continue
		}
		record, err := in.readRecord(ctx, revision)
		if err != nil {
			return nil, err
		}
		if record == nil {
			continue
		}
		if trusted, err := in.d.recordChecker(in.Cluster).trusts(ctx, record); trusted || err != nil {
			return record, err
		}
	}
	return nil, nil
}

// checkRecord fails unless the hooks are those that were delivered. A release that only status names has none that count,
// since tenants may be able to write status. If the removal is the first work after an upgrade, the digest is taken here.
func (u *uninstall) checkRecord(ctx context.Context) error {
	trust, digest, err := u.d.recordChecker(u.latest.Ref.Cluster).check(ctx, u.record)
	switch {
	case err != nil, trust == recordMatches:
		return err
	case trust == releaseUnknown:
		return errors.New("no tracker lists its record, so nothing shows who wrote them")
	case trust == recordChanged:
		return errRecordChanged
	}
	for _, t := range u.d.trackers.All() {
		if err := companion.RecordDigests(ctx, u.d.trackers, t, map[live.Key]string{u.latest.Ref.Key: digest}); err != nil {
			return err
		}
	}
	return nil
}
