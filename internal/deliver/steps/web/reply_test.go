package web

import (
	"context"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"mizzen.dev/mizzen/internal/process/fair"
)

// stalled counts its readers, and ends with its context.
type stalled struct {
	ctx     context.Context
	readers *atomic.Int32
}

func (s stalled) Read([]byte) (int, error) {
	s.readers.Add(1)
	<-s.ctx.Done()
	return 0, s.ctx.Err()
}

func TestFewLargeRepliesAreReadAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first := strings.Repeat("a", smallReplyBytes)
		var readers atomic.Int32
		for range 20 {
			go func() {
				_, _ = readReply(fair.WithFlow(t.Context(), "stuck"), io.MultiReader(strings.NewReader(first), stalled{t.Context(), &readers}), "slow")
			}()
		}
		synctest.Wait()
		if got := readers.Load(); got == 0 || got > mostLargeReplies/2 {
			t.Errorf("%d are read at once", got)
		}
		for flow, want := range map[string]string{"stuck": "small", "other": first + "large"} {
			if got, err := readReply(fair.WithFlow(t.Context(), flow), strings.NewReader(want), "quick"); got != want || err != nil {
				t.Errorf("the flow %s has got %d of %d bytes: %v", flow, len(got), len(want), err)
			}
		}
	})
}
