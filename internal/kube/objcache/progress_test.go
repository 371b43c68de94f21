package objcache

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/internal/kube/live"
)

func TestProgressIsGatheredAndNeverLost(t *testing.T) {
	const ms = time.Millisecond
	for name, tc := range map[string]struct {
		// events has one for each 200 ms: true if it is urgent.
		events []bool
		want   []time.Duration
	}{
		"a burst wakes once":                    {[]bool{false, false, false}, []time.Duration{750 * ms}},
		"a steady stream does not put that off": {[]bool{false, false, false, false, false}, []time.Duration{750 * ms, 1550 * ms}},
		"an urgent event stands for the others": {[]bool{false, true}, []time.Duration{200 * ms}},
		"but not for those after it":            {[]bool{true, false}, []time.Duration{0, 950 * ms}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start, wakes := time.Now(), make(chan time.Duration, len(tc.events))
				w := newWaker(func(types.NamespacedName) { wakes <- time.Since(start) })
				for _, isUrgent := range tc.events {
					if isUrgent {
						w.now(types.NamespacedName{Name: "shop"})
					} else {
						w.soon(types.NamespacedName{Name: "shop"})
					}
					time.Sleep(200 * ms)
				}
				time.Sleep(time.Minute)
				var got []time.Duration
				for len(wakes) > 0 {
					got = append(got, <-wakes)
				}
				if !slices.Equal(got, tc.want) {
					t.Errorf("it woke after %v, want %v", got, tc.want)
				}
			})
		})
	}
}

func TestWhichChangesOfAWorkloadAreOnlyProgress(t *testing.T) {
	const rollingOut, rolledOut = `"observedGeneration":2,"replicas":2,"updatedReplicas":2`, `"observedGeneration":2,"replicas":2,"updatedReplicas":2,"readyReplicas":2`
	for name, tc := range map[string]struct {
		kind, image, before, after string
		isProgress, stillMatches   bool
	}{
		"one pod of two gets ready":      {"Deployment", "a", rollingOut, rollingOut + `,"readyReplicas":1`, true, true},
		"the last pod gets ready":        {"Deployment", "a", rollingOut, rolledOut, false, true},
		"a pod fails after that":         {"StatefulSet", "a", rolledOut, rollingOut + `,"readyReplicas":1`, false, true},
		"its controller takes it up":     {"Deployment", "a", `"observedGeneration":1`, rollingOut, false, true},
		"someone edits it meanwhile":     {"Deployment", "b", rollingOut, rollingOut + `,"readyReplicas":1`, false, false},
		"a kind that has no rollout":     {"ReplicaSet", "a", rollingOut, rollingOut + `,"readyReplicas":1`, false, true},
		"a DaemonSet has its own counts": {"DaemonSet", "a", `"desiredNumberScheduled":3`, `"desiredNumberScheduled":3,"numberReady":1`, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			version := func(number int, image, status string) *live.Object {
				object, err := live.Parse(fmt.Appendf(nil, `{"apiVersion":"apps/v1","kind":%q,"metadata":{"name":"web","resourceVersion":"%d","generation":2,
					"managedFields":[{"manager":"mizzen","fieldsV1":{}}]},"spec":{"replicas":2,"image":%q},"status":{%s}}`, tc.kind, number, image, status))
				if err != nil {
					t.Fatal(err)
				}
				return object
			}
			var isUrgent, isProgress bool
			s := &store{listed: func() {}}
			s.changed, s.progressed = func(*live.Object) { isUrgent = true }, func(*live.Object) { isProgress = true }
			before, after := version(1, "a", tc.before), version(2, tc.image, tc.after)
			before.Matches.Store(1)
			if err := errors.Join(s.Replace([]any{before}, "1"), s.Update(after)); err != nil {
				t.Fatal(err)
			}
			if stillMatches := after.Matches.Load() == 1; isProgress != tc.isProgress || isUrgent == isProgress || stillMatches != tc.stillMatches {
				t.Errorf("progress: %t, urgent: %t, known to match its manifest: %t", isProgress, isUrgent, stillMatches)
			}
		})
	}
}
