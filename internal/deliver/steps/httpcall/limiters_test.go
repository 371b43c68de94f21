package httpcall

import (
	"testing"
	"time"

	"mizzen.dev/mizzen/internal/deliver/steps/web"
)

func TestABucketIsForOneMethodAndAddressWhateverTheQuery(t *testing.T) {
	l := newLimiters()
	for i, tc := range []struct {
		second      int64
		method, url string
		admitted    bool
	}{
		{0, "GET", "a?n=1", true}, {0, "GET", "a?n=2", true}, {0, "GET", "a", false},
		{0, "POST", "a", true}, {0, "GET", "b", true},
		{59, "GET", "a", false}, {61, "GET", "a", true}, {61, "GET", "a", false},
	} {
		err := l.admit(web.Request{Method: tc.method, URL: tc.url}, rateLimit{Limit: 2, Period: "1m"}, time.Unix(tc.second, 0))
		if (err == nil) != tc.admitted {
			t.Errorf("request %d: got %v, want admitted to be %t", i, err, tc.admitted)
		}
	}
	for _, bad := range []rateLimit{{Limit: 0, Period: "1m"}, {Limit: 1, Period: "0s"}, {Limit: 1, Period: "often"}} {
		if l.admit(web.Request{}, bad, time.Now()) == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
}
