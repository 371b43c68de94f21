package certs

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
)

var (
	start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	hosts = []string{"mizzen-webhook.vela-system.svc", "127.0.0.1"}
)

func take(t *testing.T, s state, at rotationInput, want string) state {
	t.Helper()
	after, step, err := s.advance(at)
	if err != nil || step != want {
		t.Fatalf("the step is %q (%v), want %q", step, err, want)
	}
	if _, usable := after.serving.check(after.bundle, at.hosts, at.now); !usable {
		t.Fatalf("after %q the bundle does not vouch for the certificate", step)
	}
	return after
}

func TestEachStepOfARotationSuitsWhoeverMissedIt(t *testing.T) {
	s := take(t, state{}, rotationInput{now: start, hosts: hosts}, "issue a certificate")
	due := start.Add(lifetime - renewBefore)
	take(t, s, rotationInput{now: due.Add(-time.Minute), hosts: hosts, trustedFor: lifetime}, "")
	for _, tc := range []struct {
		trustedFor time.Duration
		step       string
	}{
		{lifetime, "add the next CA"},
		{trustAfter - 1, ""},
		{trustAfter, "serve the next certificate"},
		{removeOldCAAfter - 1, ""},
		{removeOldCAAfter, "remove the old CA"},
		{removeOldCAAfter, ""},
	} {
		after := take(t, s, rotationInput{now: due, hosts: hosts, trustedFor: tc.trustedFor}, tc.step)
		if _, usable := s.serving.check(after.bundle, hosts, due); !usable {
			t.Errorf("%q fails a replica that has not seen it", tc.step)
		}
		if _, usable := after.serving.check(s.bundle, hosts, due); !usable {
			t.Errorf("%q fails an API server that has not seen it", tc.step)
		}
		s = after
	}
	if count := bytes.Count(s.bundle, []byte("BEGIN")); count != 1 {
		t.Errorf("the bundle ends with %d CAs", count)
	}
}

func TestWhatCannotBeServedIsReplacedAtOnce(t *testing.T) {
	good := take(t, state{}, rotationInput{now: start, hosts: hosts}, "issue a certificate")
	for name, spoil := range map[string]func(*state, *rotationInput){
		"it has expired":          func(_ *state, at *rotationInput) { at.now = start.Add(lifetime + time.Second) },
		"it lacks a host":         func(_ *state, at *rotationInput) { at.hosts = []string{"other.vela-system.svc"} },
		"its key is damaged":      func(s *state, _ *rotationInput) { s.serving.key = []byte("x") },
		"its CA is not in bundle": func(s *state, _ *rotationInput) { s.bundle = []byte("\n") },
	} {
		t.Run(name, func(t *testing.T) {
			s, at := good, rotationInput{now: start, hosts: hosts}
			spoil(&s, &at)
			take(t, s, at, "issue a certificate")
		})
	}
	take(t, good, rotationInput{now: start.Add(-48 * time.Hour), hosts: hosts}, "") // a slow clock is no reason
}

func TestAMountedCAJoinsThePublishedOnesAndLaterStandsAlone(t *testing.T) {
	old := take(t, state{}, rotationInput{now: start}, "issue a certificate").bundle
	mounted := take(t, state{}, rotationInput{now: start}, "issue a certificate").bundle
	r := NewRotator(nil, Options{Dir: t.TempDir()})
	if err := os.WriteFile(filepath.Join(r.options.Dir, "ca.crt"), mounted, 0o600); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		both, published := bytes.Join([][]byte{old, mounted}, nil), old
		for i, want := range [][]byte{both, both, mounted} {
			found := configurations{found: []configuration{{Webhooks: []hook{{ClientConfig: admissionv1.WebhookClientConfig{CABundle: published}}}}}}
			var err error
			published, _, err = r.mountedBundle(t.Context(), found)
			if err != nil || !bytes.Equal(published, want) {
				t.Fatalf("pass %d gives (%v)\n%s\nwant\n%s", i, err, published, want)
			}
			time.Sleep(removeOldCAAfter)
		}
	})
}
