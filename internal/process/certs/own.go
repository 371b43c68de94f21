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

const labelManagedBy = "app.kubernetes.io/managed-by"

// ownBundle takes the next step of a rotation, if one is due, and serves the certificate that the Secret then holds.
func (r *Rotator) ownBundle(ctx context.Context, found registration) ([]byte, time.Duration, error) {
	secret, err := r.readSecret(ctx)
	if err != nil {
		return nil, 0, err
	}
	shared := r.options.SharedWithKubeVela
	held := stateOf(secret.Data, shared)
	_, renew := secret.Annotations[oam.AnnotationRenewCertificate]
	at := rotationInput{now: time.Now(), hosts: hostsOf(found, shared), renew: renew, keepsCAKey: shared}
	if carries(found, held.bundle) {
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
		return nil, fmt.Errorf("reading Secret %s: %w", name, err)
	case !r.options.SharedWithKubeVela && len(secret.Data) > 0 && secret.Labels[labelManagedBy] != oam.FieldManager:
		return nil, fmt.Errorf("the Secret %s (--webhook-cert-secret) holds data that Mizzen did not write; "+
			"name another, or mount this one at --webhook-cert-dir and leave the flag out", name)
	}
	return secret, nil
}

func (r *Rotator) writeSecret(ctx context.Context, secret *corev1.Secret, s state, step string) (err error) {
	secret.Data = s.storedIn(secret.Data, r.options.SharedWithKubeVela)
	if !r.options.SharedWithKubeVela {
		metav1.SetMetaDataLabel(&secret.ObjectMeta, labelManagedBy, oam.FieldManager)
	}
	delete(secret.Annotations, oam.AnnotationRenewCertificate)
	if secrets := r.api.CoreV1().Secrets(secret.Namespace); secret.ResourceVersion == "" {
		_, err = secrets.Create(ctx, secret, metav1.CreateOptions{FieldManager: oam.FieldManager})
	} else {
		_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: oam.FieldManager})
	}
	if err != nil {
		return fmt.Errorf("writing Secret %s: %w", r.options.Secret, err)
	}
	klog.InfoS("Stored a certificate", "secret", r.options.Secret, "step", step)
	return nil
}
