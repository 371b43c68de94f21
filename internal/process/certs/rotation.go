package certs

import (
	"bytes"
	"time"
)

const (
	lifetime    = 365 * 24 * time.Hour
	renewBefore = lifetime / 3
	// keptCALifetime is that of a CA whose key is stored.
	keptCALifetime = 10 * lifetime
	// trustAfter is the time that every API server gets to see a new bundle.
	trustAfter = 10 * time.Second
	// removeOldCAAfter is the time that every replica gets to see a new certificate.
	removeOldCAAfter = time.Hour
)

// state is what the Secret holds.
type state struct {
	bundle []byte
	// next exists only during a rotation, when the bundle holds both CAs.
	serving, next identity
}

// rotationInput is all that decides the next step, beside the state.
type rotationInput struct {
	now   time.Time
	hosts []string
	// renew is true when an administrator has asked for a rotation.
	renew bool
	// keepsCAKey says that the key of a new CA is to be stored.
	keepsCAKey bool
	// trustedFor is how long the state has been unchanged, with its bundle in every configuration.
	trustedFor time.Duration
}

// advance returns the state after the step that is due, and the step's name, which is empty if none is.
func (s state) advance(at rotationInput) (_ state, step string, err error) {
	expiry, usable := s.serving.check(s.bundle, at.hosts, at.now)
	_, staged := s.next.check(s.bundle, at.hosts, at.now)
	isDue := !usable || expiry.Sub(at.now) <= renewBefore
	authority, canSign := s.serving.signerAt(at.now)
	switch {
	case staged && (!usable || at.trustedFor >= trustAfter):
		return state{bundle: s.bundle, serving: s.next}, "serve the next certificate", nil
	case staged:
		return s, "", nil
	case isDue && canSign && !at.renew: // The bundle stays as it is, so nobody has to catch up.
		renewed, err := s.serving.withNewCertificate(authority, at)
		return state{bundle: s.bundle, serving: renewed}, "renew the certificate under its CA", err
	case !usable:
		fresh, bundle, err := s.issue(at)
		return state{bundle: bundle, serving: fresh}, "issue a certificate", err
	case at.renew || s.next.exists() || isDue:
		fresh, bundle, err := s.issue(at)
		return state{bundle: bundle, serving: s.serving, next: fresh}, "add the next CA", err
	case at.trustedFor >= removeOldCAAfter && !bytes.Equal(s.bundle, s.serving.authority):
		return state{bundle: s.serving.authority, serving: s.serving}, "remove the old CA", nil
	default:
		return s, "", nil
	}
}

// issue keeps the old CAs in the bundle, since another replica may still serve under one.
func (s state) issue(at rotationInput) (fresh identity, bundle []byte, err error) {
	fresh, err = newIdentity(at)
	if err == nil {
		bundle, err = union(s.bundle, fresh.authority)
	}
	return fresh, bundle, err
}
