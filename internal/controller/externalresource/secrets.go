package externalresource

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
)

func (rc *reconciliation) readSecret(ctx context.Context, name string) (*corev1.Secret, error) {
	return rc.seen.Secret(ctx, rc.server, client.ObjectKey{Namespace: rc.object.Namespace, Name: name})
}

func (rc *reconciliation) readInputs(ctx context.Context) error {
	if rc.policy == extensions.PolicySkip {
		return nil
	}
	for _, input := range rc.object.Spec.SecretInputs {
		ref := input.SecretKeyRef
		secret, err := rc.readSecret(ctx, ref.Name)
		if err != nil {
			return err
		}
		if secret == nil {
			return external.Missing(extensions.ReasonSecretNotFound, "Secret %s does not exist", ref.Name)
		}
		value, found := secret.Data[ref.Key]
		if !found {
			return external.Missing(extensions.ReasonSecretNotFound, "Secret %s has no key %q", ref.Name, ref.Key)
		}
		rc.request.Inputs, rc.salt = append(rc.request.Inputs, external.Input{Pointer: input.Pointer, Value: value}), append(rc.salt, secret.UID...)
	}
	return nil
}

func (rc *reconciliation) requestHash() string {
	parts := [][]byte{rc.request.Parameters} // the API server has sorted its keys
	for _, input := range rc.request.Inputs {
		parts = append(parts, []byte(input.Pointer), input.Value)
	}
	return rc.hash(parts...)
}

func (rc *reconciliation) hash(parts ...[]byte) string {
	sum := hmac.New(sha256.New, rc.salt)
	for _, part := range parts {
		fmt.Fprintf(sum, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func (rc *reconciliation) writeOutputs(ctx context.Context, found external.Observation) error {
	outputs, status, name := rc.object.Spec.Outputs, &rc.object.Status, ""
	if outputs != nil {
		name = outputs.SecretName
		if found.Outputs == nil {
			return external.Invalid(extensions.ReasonInvalidParameters, "this type of provider has no outputs")
		}
		data, err := found.Outputs(ctx)
		rc.countCall("outputs", err)
		if err == nil {
			err = rc.writeSecret(ctx, name, data)
		}
		if err != nil {
			return err
		}
	}
	if status.OutputSecret != "" && status.OutputSecret != name {
		if err := rc.deleteSecret(ctx, status.OutputSecret); err != nil {
			return err
		}
	}
	status.OutputSecret = name
	return nil
}

func (rc *reconciliation) writeSecret(ctx context.Context, name string, data map[string][]byte) error {
	secret, err := rc.readSecret(ctx, name)
	switch {
	case err != nil:
		return err
	case secret == nil:
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: rc.object.Namespace, Name: name}, Data: data}
		err = controllerutil.SetControllerReference(rc.object, secret, rc.Client.Scheme(), controllerutil.WithBlockOwnerDeletion(false))
		if err == nil {
			err = rc.Client.Create(ctx, secret)
		}
	case !metav1.IsControlledBy(secret, rc.object):
		return external.Missing(extensions.ReasonSecretConflict, "Secret %s exists, and was not made by this object", name)
	case !maps.EqualFunc(secret.Data, data, bytes.Equal):
		secret.Data = data
		err = external.MarkConflict(rc.Client.Update(ctx, secret))
	}
	if err != nil {
		return fmt.Errorf("writing Secret %s: %w", name, err)
	}
	rc.seen[client.ObjectKeyFromObject(secret)] = secret.ResourceVersion
	return nil
}

func (rc *reconciliation) deleteSecret(ctx context.Context, name string) error {
	secret, err := rc.readSecret(ctx, name)
	if secret == nil || !metav1.IsControlledBy(secret, rc.object) {
		return err
	}
	delete(rc.seen, client.ObjectKeyFromObject(secret))
	return client.IgnoreNotFound(rc.Client.Delete(ctx, secret, client.Preconditions{UID: &secret.UID}))
}
