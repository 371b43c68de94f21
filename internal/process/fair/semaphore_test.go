package fair

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestCallsThatHangLeaveRoom(t *testing.T) {
	// A caller is its keys. A * is another key for each of a hundred callers.
	for name, c := range map[string]struct {
		callers []string
		want    []int
	}{
		"one key":                        {[]string{"a", "b", "c"}, []int{24, 12, 6}},
		"one flow, on one resource":      {[]string{"a pods", "b pods", "a jobs"}, []int{16, 6, 4}},
		"many flows, on one resource":    {[]string{"* pods", "b pods", "b jobs"}, []int{36, 0, 4}},
		"a few flows, on one resource":   {[]string{"a pods", "b pods", "c pods", "d pods", "e pods"}, []int{16, 6, 2, 1, 1}},
		"one flow, on several resources": {[]string{"a *", "b pods"}, []int{24, 8}},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := NewSemaphoreWithRoom(48)
			var got []int
			for _, caller := range c.callers {
				var admitted atomic.Int32
				for i := range 100 {
					keys := strings.Fields(strings.Replace(caller, "*", fmt.Sprint(i), 1))
					go func() {
						if _, err := s.Acquire(t.Context(), keys[0], keys[1:]...); err == nil {
							admitted.Add(1)
						}
					}()
				}
				synctest.Wait()
				got = append(got, int(admitted.Load()))
			}
			if fmt.Sprint(got) != fmt.Sprint(c.want) {
				t.Errorf("with %s, %v were admitted, want %v", name, got, c.want)
			}
		})
	}
}

func TestKeysTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, served := NewSemaphore(1), make(chan string, 10)
		for _, key := range strings.Split("aaaabbc", "") {
			go func() {
				release, _ := s.Acquire(t.Context(), key)
				served <- key
				time.Sleep(100 * time.Millisecond)
				release()
			}()
			synctest.Wait()
		}
		if s.IsStarving(time.Millisecond) {
			t.Error("a caller starves at once")
		}
		time.Sleep(50 * time.Millisecond)
		if !s.IsStarving(50 * time.Millisecond) {
			t.Error("no caller starves")
		}
		time.Sleep(time.Second)
		synctest.Wait()
		close(served)
		var order string
		for key := range served {
			order += key
		}
		if order != "abcabaa" || len(s.shares) > 0 {
			t.Errorf("the order is %s, and %d keys are left", order, len(s.shares))
		}
	})
}

func TestACallerThatGivesUpTakesNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewSemaphore(1)
		release, _ := s.Acquire(t.Context(), "a")
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := s.Acquire(ctx, "b"); err == nil {
			t.Fatal("it got a slot that was taken")
		}
		release()
		if s.held != 0 || len(s.shares) > 0 {
			t.Errorf("%d slots are held, and %d keys are left", s.held, len(s.shares))
		}
	})
}
