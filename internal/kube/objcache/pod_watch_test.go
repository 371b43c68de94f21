package objcache

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"mizzen.dev/mizzen/internal/kube/live"
)

// endingPods serves no pods. It ends a watch as expired after its lifetime, or refuses all requests if that is zero.
type endingPods struct{ lifetime time.Duration }

func (s endingPods) RoundTrip(*http.Request) (*http.Response, error) {
	response := &http.Response{StatusCode: http.StatusForbidden, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(""))}
	if s.lifetime == 0 {
		return response, nil
	}
	body, events := io.Pipe()
	response.StatusCode, response.Body = http.StatusOK, body
	go func() {
		defer events.Close()
		fmt.Fprintln(events, `{"type":"BOOKMARK","object":{"apiVersion":"v1","kind":"Pod",`+
			`"metadata":{"resourceVersion":"5","annotations":{"k8s.io/initial-events-end":"true"}}}}`)
		time.Sleep(s.lifetime)
		fmt.Fprintln(events, `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410}}`)
	}()
	return response, nil
}

func TestAPodWatchThatEndsWakesItsApplicationUnlessItWasRefused(t *testing.T) {
	for lifetime, want := range map[time.Duration]int32{time.Minute: 1, 0: 0} {
		synctest.Test(t, func(t *testing.T) {
			core, err := newCoreClient(&rest.Config{Host: "https://127.0.0.1"}, &http.Client{Transport: endingPods{lifetime}})
			if err != nil {
				t.Fatal(err)
			}
			var wakes atomic.Int32
			w := &podWatch{view: &view{compact: compactClient{core: core}}}
			w.start(t.Context(), live.PodsOf("", "shop", "app=web"), func() { wakes.Add(1) })
			time.Sleep(time.Hour)
			if got := wakes.Load(); got != want || w.ctx.Err() == nil {
				t.Errorf("a watch of %s has woken it %d times, want %d; its state is %v", lifetime, got, want, w.ctx.Err())
			}
		})
	}
}
