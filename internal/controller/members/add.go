// Package members looks after the member clusters themselves: it stores their versions, measures them, and deactivates the
// record of one that was abandoned and has joined again.
//
// Each member has goroutines of its own, so one that is dead delays neither start-up nor any other.
package members

import (
	"context"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"mizzen.dev/mizzen/internal/kube/cluster"
)

// recheckPeriod is how soon a failed write is tried again, and an upgrade is noticed.
const recheckPeriod = 10 * time.Second

// Options say what to do for the members.
type Options struct {
	// Namespace holds the records of abandoned clusters.
	Namespace string
	// StoreVersions is the opposite of the feature gate DisableBootstrapClusterInfo.
	StoreVersions bool
	// Measure is --enable-cluster-metrics, and Interval is --cluster-metrics-interval.
	Measure  bool
	Interval time.Duration
}

// Add registers the work with a manager that has not started. It runs while the manager leads. Without a fleet there is only
// the hub cluster to measure.
func Add(mgr ctrl.Manager, fleet *cluster.Fleet, o Options) error {
	var jobs []func(context.Context)
	if fleet != nil {
		jobs = append(jobs, records{fleet: fleet, reader: mgr.GetAPIReader(), writer: mgr.GetClient(), namespace: o.Namespace}.keep)
	}
	if fleet != nil && o.StoreVersions {
		v := versions{fleet: fleet, writer: mgr.GetClient()}
		jobs = append(jobs, func(ctx context.Context) { forEach(ctx, fleet, v.keep) })
	}
	if o.Measure {
		m := &meter{fleet: fleet, local: mgr.GetConfig(), localHTTP: mgr.GetHTTPClient(), interval: o.Interval}
		if err := ctrlmetrics.Registry.Register(&m.gauges); err != nil {
			return err
		}
		jobs = append(jobs, m.run)
	}
	for _, job := range jobs {
		if err := mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { job(ctx); return nil })); err != nil {
			return err
		}
	}
	return nil
}
