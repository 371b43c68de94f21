package simnode

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhenAPodIsReady(t *testing.T) {
	const never, soon, late = time.Duration(0), time.Hour, 3 * time.Hour
	for name, tc := range map[string]struct {
		age, readyAfter   time.Duration
		failsAfter        *time.Duration
		isReady, willTurn bool
	}{
		"at once, and for good": {isReady: true},
		"after its probe":       {readyAfter: soon, willTurn: true},
		"never":                 {failsAfter: new(never)},
		"until it fails":        {failsAfter: new(soon), isReady: true, willTurn: true},
		"and not after that":    {age: late, failsAfter: new(soon)},
	} {
		nodes := &Nodes{ReadyAfter: func(*corev1.Pod) time.Duration { return tc.readyAfter }}
		if tc.failsAfter != nil {
			nodes.FailsAfter = func(*corev1.Pod) (time.Duration, bool) { return *tc.failsAfter, true }
		}
		ready, changesIn := nodes.readiness(&corev1.Pod{Status: corev1.PodStatus{StartTime: &metav1.Time{Time: time.Now().Add(-tc.age)}}})
		if ready != tc.isReady || (changesIn > 0) != tc.willTurn {
			t.Errorf("%s: ready is %t, and changes in %s", name, ready, changesIn)
		}
	}
}
