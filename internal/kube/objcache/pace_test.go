package objcache

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

func TestHowOftenEventsWakeAnApplication(t *testing.T) {
	const ms = time.Millisecond
	for name, tc := range map[string]struct {
		objects       int
		events, wakes []time.Duration
	}{
		"a small one is woken by each":             {50, []time.Duration{0, ms, 2 * ms}, []time.Duration{0, ms, 2 * ms}},
		"a large one by the first at once":         {1000, []time.Duration{0}, []time.Duration{0}},
		"and by those that follow together":        {1000, []time.Duration{0, ms, 900 * ms, 2100 * ms}, []time.Duration{0, 2000 * ms, 4000 * ms}},
		"at once again after a quiet time":         {1000, []time.Duration{0, 2500 * ms}, []time.Duration{0, 2500 * ms}},
		"even the largest waits only five seconds": {10000, []time.Duration{0, ms}, []time.Duration{0, 5000 * ms}},
	} {
		synctest.Test(t, func(t *testing.T) {
			var p pacer
			app, start, woken := types.NamespacedName{Name: "app"}, time.Now(), make(chan time.Duration, len(tc.events))
			p.set(app, tc.objects)
			wake := p.paced(func(types.NamespacedName) { woken <- time.Since(start) })
			for _, at := range tc.events {
				time.Sleep(at - time.Since(start))
				wake(app)
			}
			time.Sleep(time.Minute)
			var got []time.Duration
			for len(woken) > 0 {
				got = append(got, <-woken)
			}
			if !slices.Equal(got, tc.wakes) {
				t.Errorf("%s: woken at %v, want %v", name, got, tc.wakes)
			}
		})
	}
}

func TestTheEndOfPacingPassesOnWhatIsHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p pacer
		app, woken := types.NamespacedName{Name: "app"}, make(chan types.NamespacedName, 2)
		p.set(app, 1000)
		wake := p.paced(func(app types.NamespacedName) { woken <- app })
		wake(app)
		wake(app)
		p.set(app, 0)
		time.Sleep(time.Millisecond)
		if len(woken) != 2 {
			t.Errorf("it was woken %d times", len(woken))
		}
	})
}
