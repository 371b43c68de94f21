package operator

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
)

// MaxWantedBy bounds spec.wantedBy. The list need not be complete, since one Application that wants the operator is enough to
// keep it.
const MaxWantedBy = 32

// NewInstallation returns one that has yet to be created.
func NewInstallation(registration, cluster string) *extensions.OperatorInstallation {
	return &extensions.OperatorInstallation{
		ObjectMeta: metav1.ObjectMeta{Name: registration + "." + cluster, Finalizers: []string{extensions.Finalizer}},
		Spec:       extensions.OperatorInstallationSpec{Registration: registration, Cluster: cluster},
	}
}

// RequestOperator asks for an operator on an Application's behalf, and says what it still waits for.
//
// The installation is read from the server, and must be wanted as well as healthy. Its removal begins with a write that is
// conditional on the same object, so an operator that is let through here is not on its way out.
func (r Records) RequestOperator(ctx context.Context, app client.Object, registration *extensions.OperatorRegistration, cluster string) (waiting string, err error) {
	installation, appName := NewInstallation(registration.Name, cluster), client.ObjectKeyFromObject(app).String()
	err = r.Reader.Get(ctx, client.ObjectKeyFromObject(installation), installation)
	switch spec := &installation.Spec; {
	case apierrors.IsNotFound(err) && registration.DeletionTimestamp != nil:
		return "", nil
	case apierrors.IsNotFound(err):
		spec.WantedBy = []string{appName}
		err = r.Writer.Create(ctx, installation)
	case err != nil:
	case installation.Is(extensions.ConditionWanted, metav1.ConditionTrue) && installation.Is(extensions.ConditionHealthy, metav1.ConditionTrue):
		return "", nil
	case !slices.Contains(spec.WantedBy, appName) && len(spec.WantedBy) < MaxWantedBy:
		spec.WantedBy = append(spec.WantedBy, appName)
		err = r.Writer.Update(ctx, installation)
	}
	// After a conflict, someone else has changed the installation, and that event requeues the Application.
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
		return "", fmt.Errorf("asking for operator %s: %w", registration.Name, err)
	}
	cause := cmp.Or(installation.Status.Conditions.Get(extensions.ConditionHealthy).Message, "it has been asked for")
	return fmt.Sprintf("waiting for operator %s on cluster %s: %s", registration.Name, cluster, cause), nil
}
