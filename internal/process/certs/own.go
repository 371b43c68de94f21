package certs

import (
	"context"
	"crypto/tls"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"mizzen.dev/mizzen/api/oam"
)

const (
	keyBundle = "ca.crt"
	// Each identity is a certificate, its key and its CA, under these prefixes.
	prefixServing, prefixNext = "tls", "next"

	labelManagedBy = "app.kubernetes.io/managed-by"
)

// ownBundle takes the next step of a rotation, if one is due, and serves the certificate that the Secret then holds.
func (r *Rotator) ownBundle(ctx context.Context, found configurations) ([]byte, time.Duration, error) {
	secret, err := r.readSecret(ctx)
	if err != nil {
		return nil, 0, err
	}
	held := stateOf(secret)
	_, renew := secret.Annotations[oam.AnnotationRenewCertificate]
	at := rotationInput{now: time.Now(), hosts: found.hosts(), renew: renew}
	if found.carry(held.bundle) {
		at.trustedFor = r.stableTimer.observe(string(held.bundle)+string(held.serving.certificate), at.now)
	} else {
		r.stableTimer = stableTimer{}
	}
	held, step, err := held.advance(at)
	if err == nil && step != "" {
		err = r.writeSecret(ctx, secret, held, step)
	}
	if err != nil {
		return nil, 0, err
	}
	pair, err := tls.X509KeyPair(held.serving.certificate, held.serving.key)
	if err != nil {
		return nil, 0, err
	}
	r.serving.Store(&pair)
	if held.next.exists() {
		return held.bundle, trustAfter - at.trustedFor, nil
	}
	return held.bundle, resyncInterval, nil
}

// readSecret returns one with no resourceVersion if there is none.
func (r *Rotator) readSecret(ctx context.Context) (*corev1.Secret, error) {
	name := r.options.Secret
	secret, err := r.api.CoreV1().Secrets(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}}, nil
	case err != nil:
		return nil, fmt.Errorf("reading Secret %s (--webhook-cert-secret): %w", name, err)
	case len(secret.Data) > 0 && secret.Labels[labelManagedBy] != oam.FieldManager:
		return nil, fmt.Errorf("the Secret %s (--webhook-cert-secret) holds data that Mizzen did not write; "+
			"name another, or mount this one at --webhook-cert-dir and leave the flag out", name)
	}
	return secret, nil
}

func (r *Rotator) writeSecret(ctx context.Context, secret *corev1.Secret, s state, step string) (err error) {
	secret.Data = map[string][]byte{keyBundle: s.bundle}
	for prefix, id := range map[string]identity{prefixServing: s.serving, prefixNext: s.next} {
		if id.exists() {
			secret.Data[prefix+".crt"], secret.Data[prefix+".key"], secret.Data[prefix+".ca"] = id.certificate, id.key, id.authority
		}
	}
	metav1.SetMetaDataLabel(&secret.ObjectMeta, labelManagedBy, oam.FieldManager)
	delete(secret.Annotations, oam.AnnotationRenewCertificate)
	if secrets := r.api.CoreV1().Secrets(secret.Namespace); secret.ResourceVersion == "" {
		_, err = secrets.Create(ctx, secret, metav1.CreateOptions{FieldManager: oam.FieldManager})
	} else {
		_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: oam.FieldManager})
	}
	if err != nil {
		return fmt.Errorf("writing Secret %s (--webhook-cert-secret): %w", r.options.Secret, err)
	}
	klog.InfoS("Stored the webhook certificate", "secret", r.options.Secret, "step", step)
	return nil
}

func stateOf(secret *corev1.Secret) state {
	read := func(prefix string) identity {
		return identity{certificate: secret.Data[prefix+".crt"], key: secret.Data[prefix+".key"], authority: secret.Data[prefix+".ca"]}
	}
	return state{bundle: secret.Data[keyBundle], serving: read(prefixServing), next: read(prefixNext)}
}
