package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/process/shard"
	"mizzen.dev/mizzen/internal/process/version"
)

const podNamespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

// newLease returns the lock that replicas contend for, or nil if leader election is off.
// A shard holds a Lease in any case, since that is how it is found.
func newLease(conn *connection, s config.Settings) (*shard.Lock, error) {
	if !s.LeaderElection.Enabled && !s.Sharding.Enabled {
		return nil, nil
	}
	namespace, err := leaseNamespace(s, inPod(), podNamespaceFile)
	if err != nil {
		return nil, err
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, fmt.Errorf("naming this replica: %w", err)
	}
	cfg := rest.CopyConfig(conn.leaseConfig)
	cfg.Timeout = max(s.LeaderElection.RenewDeadline/2, time.Second) // One request that hangs must leave time for another.
	leases, err := coordinationv1.NewForConfig(cfg)
	if err != nil {
		return nil, fmt.Errorf("setting up the Lease's client: %w", err)
	}
	// Writes stop halfway between when the elector gives up and when another may take over, so that those in flight can land.
	lock := &shard.Lock{Fence: conn.fence, Term: (s.LeaderElection.RenewDeadline + s.LeaderElection.LeaseDuration.Truncate(time.Second)) / 2}
	lock.Conflicts = shard.NewConflictingLeases(leases.Leases(namespace), masterLease(s, version.Version), shardID(s))
	suffix := shard.UnshardedSuffix
	if s.Sharding.Enabled {
		suffix = shard.HolderSuffix(s.Sharding.ID)
		lock.Watcher, err = newLeaseWatcher(conn.leaseConfig, namespace, s)
		if err != nil {
			return nil, err
		}
	}
	lock.Interface = &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: leaseName(s, version.Version)},
		Client:     leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID()) + suffix},
	}
	return lock, nil
}

var notInName = regexp.MustCompile(`[^a-z0-9-]`)

// leaseName is the name that vela-core uses, so that the two controllers never lead at the same time.
func leaseName(s config.Settings, mizzenVersion string) string {
	return shard.LeaseName(masterLease(s, mizzenVersion), cmp.Or(shardID(s), shard.Master))
}

func masterLease(s config.Settings, mizzenVersion string) string {
	if s.Application.RequireVersion {
		return "kubevela-" + notInName.ReplaceAllString(strings.ToLower(mizzenVersion), "-")
	}
	return "kubevela"
}

func leaseNamespace(s config.Settings, inPod bool, podNamespaceFile string) (string, error) {
	switch {
	case s.LeaderElection.Namespace != "":
		return s.LeaderElection.Namespace, nil
	case !inPod:
		return s.Definitions.SystemNamespace, nil
	}
	namespace, err := os.ReadFile(podNamespaceFile)
	if err != nil {
		return "", fmt.Errorf("finding the pod's namespace: %w; set --leader-election-namespace", err)
	}
	return strings.TrimSpace(string(namespace)), nil
}

// releaseLease lets a standby take over at once. Call it only after the controllers have stopped.
//
// The elector's own ReleaseOnCancel also runs after a failed renewal, with the controllers still at work. Against an
// API server that hangs, it keeps them going past the Lease's end, beside the next leader's.
func releaseLease(ctx context.Context, lease resourcelock.Interface) {
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		record, _, err := lease.Get(ctx)
		if err != nil || record.HolderIdentity != lease.Identity() {
			return client.IgnoreNotFound(err)
		}
		record.HolderIdentity, record.LeaseDurationSeconds, record.RenewTime = "", 1, metav1.Now()
		return lease.Update(ctx, *record)
	})
	if err != nil {
		klog.ErrorS(err, "Could not release the Lease; a standby will wait for it to run out", "lease", lease.Describe())
	}
}

// withoutFalseAlarm drops the error "leader election lost" that the manager logs at every orderly stop. A real loss is not
// logged this way: Start returns it.
type withoutFalseAlarm struct{ logr.LogSink }

func (s withoutFalseAlarm) Error(err error, message string, keysAndValues ...any) {
	if err == nil || err.Error() != "leader election lost" {
		s.LogSink.Error(err, message, keysAndValues...)
	}
}
