package members

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/internal/kube/cluster"
)

// storedVersion is the part of a server's version that a cluster Secret holds.
type storedVersion struct {
	Major      string `json:"major"`
	Minor      string `json:"minor"`
	GitVersion string `json:"gitVersion,omitempty"`
	Platform   string `json:"platform,omitempty"`
}

func stored(v version.Info) storedVersion {
	return storedVersion{Major: v.Major, Minor: v.Minor, GitVersion: v.GitVersion, Platform: v.Platform}
}

// versions stores on each cluster Secret the version that the member's probes have reported. Reading that version costs no
// request.
type versions struct {
	fleet  *cluster.Fleet
	writer client.Writer
}

func (v versions) keep(ctx context.Context, name string, changes signal) {
	for going := true; going; going = changes.wait(ctx, time.After(recheckPeriod)) {
		if err := v.store(ctx, name); err != nil && ctx.Err() == nil {
			klog.ErrorS(err, "Could not store a member cluster's version", "cluster", name)
		}
	}
}

func (v versions) store(ctx context.Context, name string) error {
	connection, down := v.fleet.Connect(name)
	member, found := v.fleet.Member(name)
	if down != nil || !found { // the fleet says why
		return nil
	}
	now := stored(connection.Version())
	if member.Version != nil && stored(*member.Version) == now {
		return nil
	}
	text, err := json.Marshal(now)
	if err != nil {
		return err
	}
	// With the UID in the patch, the server refuses it for a later Secret of that name.
	patch, err := json.Marshal(metav1.PartialObjectMetadata{
		ObjectMeta: metav1.ObjectMeta{UID: member.UID, Annotations: map[string]string{cluster.AnnotationVersion: string(text)}},
	})
	if err != nil {
		return err
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: member.Namespace, Name: name}}
	return client.IgnoreNotFound(v.writer.Patch(ctx, secret, client.RawPatch(types.MergePatchType, patch)))
}
