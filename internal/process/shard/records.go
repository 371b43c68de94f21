package shard

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

// Records are an Application's trackers and revisions. A shard's cache has only those that carry its label.
type Records []client.Object

// MoveRecords gives all of an Application's records a shard's label, reading their metadata alone. It can be repeated.
func MoveRecords(ctx context.Context, server client.Reader, writer client.Writer, app types.NamespacedName, to string) error {
	list := func(kind string) *metav1.PartialObjectMetadataList {
		return &metav1.PartialObjectMetadataList{TypeMeta: typeOf(kind)}
	}
	records, err := listRecords(ctx, server, app, list("ResourceTrackerList"), list("ApplicationRevisionList"))
	if err != nil {
		return err
	}
	for _, record := range records {
		kind := "ApplicationRevision"
		if record.GetNamespace() == "" {
			kind = "ResourceTracker"
		}
		record.GetObjectKind().SetGroupVersionKind(v1beta1.GroupVersion.WithKind(kind))
	}
	return records.Outside(to).Relabel(ctx, writer, to)
}

// ReadRecords returns an Application's records whole, whichever shard they are in.
func ReadRecords(ctx context.Context, server client.Reader, app types.NamespacedName) (Records, error) {
	return listRecords(ctx, server, app, &v1beta1.ResourceTrackerList{}, &v1beta1.ApplicationRevisionList{})
}

func listRecords(ctx context.Context, server client.Reader, app types.NamespacedName, trackers, revisions client.ObjectList) (records Records, _ error) {
	if len(app.Name) > validation.LabelValueMaxLength {
		return nil, nil // nothing can have been labelled with it
	}
	if err := server.List(ctx, trackers, client.MatchingLabels{oam.LabelAppName: app.Name, oam.LabelAppNamespace: app.Namespace}); err != nil {
		return nil, fmt.Errorf("listing trackers: %w", err)
	}
	if err := server.List(ctx, revisions, client.InNamespace(app.Namespace), client.MatchingLabels{oam.LabelAppName: app.Name}); err != nil {
		return nil, fmt.Errorf("listing revisions: %w", err)
	}
	add := func(item runtime.Object) error {
		records = append(records, item.(client.Object))
		return nil
	}
	err := errors.Join(meta.EachListItem(trackers, add), meta.EachListItem(revisions, add))
	return records, err
}

// Outside returns the records that lack a shard's label.
func (r Records) Outside(id string) (outside Records) {
	for _, record := range r {
		if record.GetLabels()[oam.LabelShard] != id {
			outside = append(outside, record)
		}
	}
	return outside
}

// Relabel puts the records into a shard, and leaves the server's answer in each.
func (r Records) Relabel(ctx context.Context, writer client.Writer, to string) error {
	for _, record := range r {
		if err := writer.Patch(ctx, record, Change{Labels: map[string]*string{oam.LabelShard: &to}}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("giving %s the label of shard %s: %w", record.GetName(), to, err)
		}
	}
	return nil
}

// ApplicationMetadata returns an empty object to read or patch an Application's metadata with.
func ApplicationMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: typeOf("Application")}
}

// ApplicationMetadataList is the list of those.
func ApplicationMetadataList() *metav1.PartialObjectMetadataList {
	return &metav1.PartialObjectMetadataList{TypeMeta: typeOf("ApplicationList")}
}

func typeOf(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: v1beta1.GroupVersion.String(), Kind: kind}
}
