package operators

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/external"
)

// keptKinds selects the objects that outlive an operator. Its next installation adopts them, and other operators may share
// them.
const keptKinds = `"selector":{"resourceTypes":["CustomResourceDefinition","Namespace"]}`

func applicationName(i *extensions.OperatorInstallation) string {
	sum := sha256.Sum256([]byte(i.Name))
	readable := strings.ReplaceAll(i.Name, ".", "-")
	return fmt.Sprintf("operator-%s-%x", readable[:min(len(readable), 40)], sum[:4])
}

func (s *scope) readApplication(ctx context.Context) (*v1beta1.Application, error) {
	app, name := &v1beta1.Application{}, applicationName(s.object)
	switch err := s.server.Get(ctx, client.ObjectKey{Namespace: s.options.SystemNamespace, Name: name}, app); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading Application %s: %w", name, err)
	case app.Labels[extensions.LabelOperator] != s.object.Spec.Registration:
		return nil, fmt.Errorf("the Application %s exists, and is not this installation's", name)
	}
	return app, nil
}

// setDesired makes an Application match the registration. The Application gets no owner, since deleting that would remove the
// operator.
func (s *scope) setDesired(ctx context.Context, app *v1beta1.Application) error {
	install := s.registration.Spec.Install.DeepCopy()
	place, _ := json.Marshal(struct { // strings always encode
		Clusters  []string `json:"clusters"`
		Namespace string   `json:"namespace,omitempty"`
	}{[]string{s.object.Spec.Cluster}, install.Namespace})
	policy := func(kind, properties string) v1beta1.ApplicationPolicy {
		return v1beta1.ApplicationPolicy{Name: kind, Type: kind, Properties: &runtime.RawExtension{Raw: []byte(properties)}}
	}
	app.Spec = v1beta1.ApplicationSpec{Components: install.Components, Policies: []v1beta1.ApplicationPolicy{
		policy("topology", string(place)),
		policy("garbage-collect", `{"rules":[{`+keptKinds+`,"strategy":"never"}]}`),
		policy("take-over", `{"rules":[{`+keptKinds+`}]}`),
		policy("shared-resource", `{"rules":[{`+keptKinds+`}]}`),
	}}
	metav1.SetMetaDataLabel(&app.ObjectMeta, extensions.LabelOperator, s.registration.Name)
	delete(app.Annotations, oam.AnnotationServiceAccount)
	if install.ServiceAccountName != "" {
		metav1.SetMetaDataAnnotation(&app.ObjectMeta, oam.AnnotationServiceAccount, install.ServiceAccountName)
	}
	if s.options.Authors == nil {
		return nil
	}
	return s.options.Authors.SealOwn(ctx, app)
}

// install creates the Application if the operator is needed and nobody else has installed it, and updates one that exists.
func (s *scope) install(ctx context.Context) error {
	foreign := slices.IndexFunc(s.kinds, func(k kindState) bool { return k.crd != "" && !k.ours })
	// Mark the CRDs early: if someone deletes the Application, they lose the labels which show that they are ours.
	if s.app != nil {
		if err := s.markKinds(ctx); err != nil {
			return fmt.Errorf("marking the CRDs: %w", err)
		}
	}
	switch {
	case s.app != nil && s.app.DeletionTimestamp != nil:
		s.setUninstalling()
		return nil
	case s.app != nil:
		before := s.app.DeepCopy()
		if err := s.setDesired(ctx, s.app); err != nil {
			return err
		}
		if s.refusal == nil && !equality.Semantic.DeepEqual(before, s.app) {
			if err := s.Client.Update(ctx, s.app); err != nil {
				return external.MarkConflict(fmt.Errorf("updating Application %s: %w", s.app.Name, err))
			}
		}
	case s.connection == nil:
		s.checkHealthy() // whether someone else has installed it is not known
		return nil
	case foreign >= 0:
		s.set(extensions.ConditionInstalled, yes, extensions.ReasonExternal, "Someone else has installed the CRD "+s.kinds[foreign].crd)
		s.checkHealthy()
		return nil
	case !s.object.Is(extensions.ConditionWanted, yes) && !s.object.Is(extensions.ConditionRequired, yes) || s.refusal != nil:
		s.set(extensions.ConditionInstalled, no, extensions.ReasonNotInstalled, "")
		s.set(extensions.ConditionHealthy, no, extensions.ReasonNotInstalled, "it is not installed")
		return nil
	default:
		app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: s.options.SystemNamespace, Name: applicationName(s.object)}}
		if err := s.setDesired(ctx, app); err != nil {
			return err
		}
		if err := s.Client.Create(ctx, app); err != nil {
			return fmt.Errorf("creating Application %s: %w", app.Name, err)
		}
		s.app = app
	}
	s.set(extensions.ConditionInstalled, yes, extensions.ReasonSucceeded, fmt.Sprintf("By Application %s/%s", s.app.Namespace, s.app.Name))
	s.checkHealthy()
	return nil
}

func (s *scope) checkHealthy() {
	missing := slices.IndexFunc(s.kinds, func(k kindState) bool { return !k.established })
	switch {
	case s.connection == nil:
		s.set(extensions.ConditionHealthy, unknown, extensions.ReasonClusterUnreachable, s.object.Status.Conditions.Get(extensions.ConditionRequired).Message)
	case s.app != nil && (s.app.Status.ObservedGeneration != s.app.Generation || s.app.Status.Conditions.Get(v1beta1.ConditionReady).Status != corev1.ConditionTrue):
		s.set(extensions.ConditionHealthy, no, extensions.ReasonReconciling, fmt.Sprintf("Application %s/%s is not ready: %s",
			s.app.Namespace, s.app.Name, cmp.Or(s.app.Status.Conditions.Get(v1beta1.ConditionReady).Message, "it has not been taken up")))
	case missing >= 0:
		s.set(extensions.ConditionHealthy, no, extensions.ReasonReconciling, fmt.Sprintf("no CRD of %s is established", s.kinds[missing].kind))
	default:
		s.set(extensions.ConditionHealthy, yes, extensions.ReasonSucceeded, "")
	}
}
