package objcache

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// oneRecord lists one ConfigMap, whose version is also the list's.
type oneRecord struct {
	client.Reader
	version string
	lists   int
}

func recordAt(version string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "record", UID: "record", ResourceVersion: version}}
}

func (o *oneRecord) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	o.lists++
	list.SetResourceVersion(o.version)
	list.(*corev1.ConfigMapList).Items = []corev1.ConfigMap{*recordAt(o.version)}
	return nil
}

func TestRecordsForgetWhatARestoreHasUndone(t *testing.T) {
	var interruptions uint64
	cached, server := &oneRecord{version: "100"}, &oneRecord{version: "101"}
	r := &Records[*corev1.ConfigMap]{
		cache: cached, list: &corev1.ConfigMapList{}, position: func() string { return cached.version },
		ownerOf: func(*corev1.ConfigMap) types.NamespacedName { return types.NamespacedName{} }, recent: map[types.UID]recentWrite[*corev1.ConfigMap]{},
	}
	r.CheckAfter(func() uint64 { return interruptions }, server)
	requireRead := func(when, want string, requests int) {
		t.Helper()
		got := "a conflict"
		if records, err := r.Of(t.Context(), types.NamespacedName{}); err == nil {
			got = records[0].ResourceVersion
		} else if !apierrors.IsConflict(err) {
			t.Fatal(err)
		}
		if got != want || server.lists != requests {
			t.Errorf("%s it reads %s after %d requests, want %s after %d", when, got, server.lists, want, requests)
		}
	}

	r.Wrote(recordAt("101"))
	requireRead("after a write", "101", 0)
	interruptions++
	requireRead("after a mere outage", "101", 1)

	interruptions, server.version = interruptions+1, "100"
	requireRead("once that write is undone", "100", 2)

	interruptions, server.version = interruptions+1, "50"
	requireRead("once what is cached is undone", "a conflict", 3)
	requireRead("until it is listed again", "a conflict", 3)
	cached.version = "50"
	requireRead("after that", "50", 3)
	r.Wrote(recordAt("51"))
	requireRead("after the next write", "51", 3)
}
