package certs

import (
	"bytes"
	"maps"
	"slices"
	"testing"
	"time"
)

// takeStored is take with the state kept in a Secret that is shared with KubeVela.
func takeStored(t *testing.T, data map[string][]byte, at rotationInput, want string) map[string][]byte {
	t.Helper()
	at.hosts, at.keepsCAKey = hosts, true
	after := take(t, stateOf(data, true), at, want).storedIn(data, true)
	// vela-core takes a Secret as it is if the certificate has its key and is signed by the CA under "ca".
	held := identity{certificate: after["tls.crt"], key: after["tls.key"], authority: after["ca"]}
	if _, usable := held.check(after["ca"], hosts, at.now); !usable {
		t.Fatalf("after %q vela-core could not use the Secret, which has %v", want, slices.Sorted(maps.Keys(after)))
	}
	return after
}

func TestASharedSecretKeepsItsCA(t *testing.T) {
	first := takeStored(t, map[string][]byte{"other": []byte("x")}, rotationInput{now: start}, "issue a certificate")
	if got := slices.Sorted(maps.Keys(first)); !slices.Equal(got, []string{"ca", "ca.key", "other", "tls.crt", "tls.key"}) {
		t.Errorf("the keys are %v", got)
	}
	const renewed = "renew the certificate under its CA"
	for name, tc := range map[string]struct {
		age  time.Duration
		step string
	}{
		"a valid certificate stays":  {0, ""},
		"one that is due is renewed": {lifetime - renewBefore, renewed},
		"so is one that has expired": {2 * lifetime, renewed},
	} {
		after := takeStored(t, first, rotationInput{now: start.Add(tc.age)}, tc.step)
		if !bytes.Equal(after["ca"], first["ca"]) || bytes.Equal(after["tls.crt"], first["tls.crt"]) != (tc.step == "") {
			t.Errorf("%s: the CA has changed, or the certificate is not as it should be", name)
		}
	}
	takeStored(t, first, rotationInput{now: start.Add(keptCALifetime - lifetime/2)}, "issue a certificate")
	takeStored(t, first, rotationInput{now: start, renew: true}, "add the next CA")
}

func TestASharedSecretWithoutItsCAsKeyRotatesInSteps(t *testing.T) {
	data := takeStored(t, nil, rotationInput{now: start}, "issue a certificate")
	old := data["ca"]
	delete(data, "ca.key")
	data["ca"] = bytes.ReplaceAll(old, []byte("\n"), []byte("\r\n"))
	data = takeStored(t, data, rotationInput{now: start, trustedFor: lifetime}, "")

	due := start.Add(lifetime - renewBefore)
	data = takeStored(t, data, rotationInput{now: due}, "add the next CA")
	data = takeStored(t, data, rotationInput{now: due}, "")
	data = takeStored(t, data, rotationInput{now: due, trustedFor: trustAfter}, "serve the next certificate")
	if !bytes.Equal(data["ca.previous"], old) {
		t.Error("the old CA has left the bundle at once")
	}
	data = takeStored(t, data, rotationInput{now: due, trustedFor: removeOldCAAfter}, "remove the old CA")
	if got := slices.Sorted(maps.Keys(data)); !slices.Equal(got, []string{"ca", "ca.key", "tls.crt", "tls.key"}) {
		t.Errorf("the keys are %v", got)
	}
	takeStored(t, data, rotationInput{now: due.Add(lifetime)}, "renew the certificate under its CA")
}
