package shard

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// slowLease takes a while to answer each renewal.
type slowLease struct {
	resourcelock.Interface
	delay  time.Duration
	holder string
}

func (*slowLease) Identity() string { return "us" }

func (l *slowLease) Get(context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	return &resourcelock.LeaderElectionRecord{HolderIdentity: l.holder}, nil, nil
}

func (l *slowLease) Update(context.Context, resourcelock.LeaderElectionRecord) error {
	time.Sleep(l.delay)
	return nil
}

// slowServer takes a while to accept a request's body.
type slowServer struct{ delay time.Duration }

func (s slowServer) RoundTrip(req *http.Request) (*http.Response, error) {
	time.Sleep(s.delay)
	_, err := io.ReadAll(req.Body)
	return nil, err
}

func TestTheFence(t *testing.T) {
	const term = 10 * time.Second
	for rule, tc := range map[string]struct {
		script  string
		refused bool
	}{
		"a standby writes":                                 {"wait:1h write", false},
		"a standby that sees the leader writes":            {"see:them write", false},
		"a leader writes within its term":                  {"renew wait:9s write", false},
		"and not after it":                                 {"renew wait:10s write", true},
		"it may still read":                                {"renew wait:10s read", false},
		"a renewal begins a new term":                      {"renew wait:9s renew wait:9s write", false},
		"the term counts from before the renewal was sent": {"renew:4s wait:6s write", true},
		"a first answer that comes too late opens nothing": {"renew:10s write", true},
		"a late renewal does not open it again":            {"renew wait:10s renew write", true},
		"nor does one whose answer is late":                {"renew wait:9s renew:2s write", true},
		"a write that waits past the term is cut off":      {"renew wait:9s write:2s", true},
		"a Lease in other hands shuts it at once":          {"renew see:them write", true},
		"one in our own does not":                          {"renew see:us write", false},
	} {
		t.Run(rule, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				lease := &slowLease{}
				lock := &Lock{Interface: lease, Fence: NewFence(), Term: term}
				var err error
				for step := range strings.FieldsSeq(tc.script) {
					verb, argument, _ := strings.Cut(step, ":")
					delay, _ := time.ParseDuration(argument)
					switch verb {
					case "wait":
						time.Sleep(delay)
					case "renew":
						lease.delay = delay
						err = lock.Update(t.Context(), resourcelock.LeaderElectionRecord{})
					case "see":
						lease.holder = argument
						_, _, err = lock.Get(t.Context())
					default:
						method := map[string]string{"read": http.MethodGet, "write": http.MethodPatch}[verb]
						//nolint:bodyclose // There is no response.
						_, err = lock.Fence.Wrap(slowServer{delay}).RoundTrip(&http.Request{Method: method, Body: io.NopCloser(strings.NewReader("{}"))})
					}
				}
				if errors.Is(err, ErrFenced) != tc.refused {
					t.Errorf("the last step gives %v", err)
				}
			})
		})
	}
}
