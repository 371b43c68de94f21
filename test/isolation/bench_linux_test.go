package isolation_test

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

var stuck = flag.Int("stuck", 200, "How many Applications the benchmark gets stuck in each way.")

const (
	// A neighbour is repaired only a few times, since repairs that repeat are slowed down.
	neighbours, rounds = 100, 2
	samplePeriod       = 500 * time.Millisecond
	// editors each edit their share of the busy Applications, one request after another.
	editors, busy = 2, 100
)

// BenchmarkANeighbour times repair and status in one namespace, from the moment at which the others begin to get stuck and to be
// edited. docs/performance.md has the method.
func BenchmarkANeighbour(b *testing.B) {
	manager, namespace := startManager(b), env.Namespace(b)
	for i := range neighbours {
		deliverWeb(b, namespace, fmt.Sprint("web-", i))
	}
	traps, busyNamespace := setTraps(b, manager), env.Namespace(b)
	ctx, stop := context.WithCancel(b.Context())
	defer stop()
	var others errgroup.Group
	for _, trap := range traps {
		others.Go(func() error { return trap.fill(b, *stuck) })
	}
	edits := make([]int, editors)
	for editor := range editors {
		others.Go(func() (err error) {
			for ; err == nil && ctx.Err() == nil; edits[editor]++ {
				name := fmt.Sprint("busy-", (edits[editor]*editors+editor)%busy)
				err = tryApply(b, busyNamespace, application, name, note(name, edits[editor]))
			}
			return err
		})
	}

	var repairs, statuses []time.Duration
	var mostWaiting float64
	start, pace := time.Now(), time.Tick(samplePeriod)
	for i := range neighbours * rounds {
		name := fmt.Sprint("web-", i%neighbours)
		repairs = append(repairs, timeRepair(b, namespace, name))
		statuses = append(statuses, timeStatus(b, namespace, name, i/neighbours%2 == 1))
		if i%10 == 0 {
			mostWaiting = max(mostWaiting, manager.Metrics(b).Sum("mizzen_reconciles_waiting"))
		}
		<-pace
	}
	stop()
	testenv.Must(b, others.Wait())

	for name, times := range map[string][]time.Duration{"repair": repairs, "status": statuses} {
		b.Logf("the slowest %s was number %d", name, slices.Index(times, slices.Max(times)))
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds(), name+"-median-s")
		b.ReportMetric(times[len(times)*99/100-1].Seconds(), name+"-p99-s")
		b.ReportMetric(times[len(times)-1].Seconds(), name+"-max-s")
	}
	process, err := procfs.NewProc(manager.PID())
	testenv.Must(b, err)
	status, err := process.NewStatus()
	testenv.Must(b, err)
	b.ReportMetric(float64(status.VmHWM>>20), "peak-MiB")
	b.ReportMetric(mostWaiting, "most-waiting")
	b.ReportMetric(float64(edits[0]*editors)/time.Since(start).Seconds(), "edits/s")
	b.ReportMetric(0, "ns/op")
}

func timeRepair(b *testing.B, namespace, name string) time.Duration {
	service := &corev1.Service{ObjectMeta: meta(namespace, name)}
	return timeUntil(b, service, &corev1.ServiceList{},
		func() { testenv.Must(b, env.Client.Delete(b.Context(), service)) },
		func(event watch.Event) bool { return event.Type == watch.Added })
}

func timeStatus(b *testing.B, namespace, name string, ready bool) time.Duration {
	app := &v1beta1.Application{ObjectMeta: meta(namespace, name)}
	return timeUntil(b, app, &v1beta1.ApplicationList{},
		func() { env.SetDeploymentReady(b, namespace, name, ready) },
		func(event watch.Event) bool { return isReady(event.Object.(*v1beta1.Application)) == ready })
}

// timeUntil returns the time from the end of cause until the watch of an object shows its effect.
func timeUntil(b *testing.B, object client.Object, list client.ObjectList, cause func(), isEffect func(watch.Event) bool) time.Duration {
	ctx, cancel := context.WithTimeout(b.Context(), testenv.Timeout)
	defer cancel()
	watcher, err := client.NewWithWatch(env.Config, client.Options{Scheme: env.Scheme, Mapper: env.Client.RESTMapper()})
	testenv.Must(b, err)
	events, err := watcher.Watch(ctx, list, client.InNamespace(object.GetNamespace()), client.MatchingFields{"metadata.name": object.GetName()})
	testenv.Must(b, err)
	<-events.ResultChan() // the object as it is
	cause()
	start := time.Now()
	_, err = watchtools.UntilWithoutRetry(ctx, events, func(event watch.Event) (bool, error) { return isEffect(event), nil })
	testenv.Must(b, err)
	return time.Since(start)
}
