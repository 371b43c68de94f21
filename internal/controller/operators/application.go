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

func (p *scope) readApplication(ctx context.Context) (*v1beta1.Application, error) {
	app, name := &v1beta1.Application{}, applicationName(p.object)
	switch err := p.server.Get(ctx, client.ObjectKey{Namespace: p.options.SystemNamespace, Name: name}, app); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading Application %s: %w", name, err)
	case app.Labels[extensions.LabelOperator] != p.object.Spec.Registration:
		return nil, fmt.Errorf("the Application %s exists, and is not this installation's", name)
	}
	return app, nil
}

// setDesired makes an Application match the registration. The Application gets no owner, since deleting that would remove the
// operator.
func (p *scope) setDesired(ctx context.Context, app *v1beta1.Application) error {
	install := p.registration.Spec.Install.DeepCopy()
	place, _ := json.Marshal(struct { // strings always encode
		Clusters  []string `json:"clusters"`
		Namespace string   `json:"namespace,omitempty"`
	}{[]string{p.object.Spec.Cluster}, install.Namespace})
	policy := func(kind, properties string) v1beta1.ApplicationPolicy {
		return v1beta1.ApplicationPolicy{Name: kind, Type: kind, Properties: &runtime.RawExtension{Raw: []byte(properties)}}
	}
	app.Spec = v1beta1.ApplicationSpec{Components: install.Components, Policies: []v1beta1.ApplicationPolicy{
		policy("topology", string(place)),
		policy("garbage-collect", `{"rules":[{`+keptKinds+`,"strategy":"never"}]}`),
		policy("take-over", `{"rules":[{`+keptKinds+`}]}`),
		policy("shared-resource", `{"rules":[{`+keptKinds+`}]}`),
	}}
	metav1.SetMetaDataLabel(&app.ObjectMeta, extensions.LabelOperator, p.registration.Name)
	delete(app.Annotations, oam.AnnotationServiceAccount)
	if install.ServiceAccountName != "" {
		metav1.SetMetaDataAnnotation(&app.ObjectMeta, oam.AnnotationServiceAccount, install.ServiceAccountName)
	}
	if p.options.Authors == nil {
		return nil
	}
	return p.options.Authors.SealOwn(ctx, app)
}

// install creates the Application if the operator is needed and nobody else has installed it, and updates one that exists.
func (p *scope) install(ctx context.Context) error {
	foreign := slices.IndexFunc(p.kinds, func(k kindState) bool { return k.crd != "" && !k.ours })
	// Mark the CRDs early: if someone deletes the Application, they lose the labels which show that they are ours.
	if p.app != nil {
		if err := p.markKinds(ctx); err != nil {
			return fmt.Errorf("marking the CRDs: %w", err)
		}
	}
	switch {
	case p.app != nil && p.app.DeletionTimestamp != nil:
		p.setUninstalling()
		return nil
	case p.app != nil:
		before := p.app.DeepCopy()
		if err := p.setDesired(ctx, p.app); err != nil {
			return err
		}
		if p.refusal == nil && !equality.Semantic.DeepEqual(before, p.app) {
			if err := p.Client.Update(ctx, p.app); err != nil {
				return external.MarkConflict(fmt.Errorf("updating Application %s: %w", p.app.Name, err))
			}
		}
	case p.connection == nil:
		p.checkHealthy() // whether someone else has installed it is not known
		return nil
	case foreign >= 0:
		p.set(extensions.ConditionInstalled, yes, extensions.ReasonExternal, "Someone else has installed the CRD "+p.kinds[foreign].crd)
		p.checkHealthy()
		return nil
	case !p.object.Is(extensions.ConditionWanted, yes) && !p.object.Is(extensions.ConditionRequired, yes) || p.refusal != nil:
		p.set(extensions.ConditionInstalled, no, extensions.ReasonNotInstalled, "")
		p.set(extensions.ConditionHealthy, no, extensions.ReasonNotInstalled, "it is not installed")
		return nil
	default:
		app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: p.options.SystemNamespace, Name: applicationName(p.object)}}
		if err := p.setDesired(ctx, app); err != nil {
			return err
		}
		if err := p.Client.Create(ctx, app); err != nil {
			return fmt.Errorf("creating Application %s: %w", app.Name, err)
		}
		p.app = app
	}
	p.set(extensions.ConditionInstalled, yes, extensions.ReasonSucceeded, fmt.Sprintf("By Application %s/%s", p.app.Namespace, p.app.Name))
	p.checkHealthy()
	return nil
}

func (p *scope) checkHealthy() {
	missing := slices.IndexFunc(p.kinds, func(k kindState) bool { return !k.established })
	switch {
	case p.connection == nil:
		p.set(extensions.ConditionHealthy, unknown, extensions.ReasonClusterUnreachable, p.object.Status.Conditions.Get(extensions.ConditionRequired).Message)
	case p.app != nil && (p.app.Status.ObservedGeneration != p.app.Generation || p.app.Status.Conditions.Get(v1beta1.ConditionReady).Status != corev1.ConditionTrue):
		p.set(extensions.ConditionHealthy, no, extensions.ReasonReconciling, fmt.Sprintf("Application %s/%s is not ready: %s",
			p.app.Namespace, p.app.Name, cmp.Or(p.app.Status.Conditions.Get(v1beta1.ConditionReady).Message, "it has not been taken up")))
	case missing >= 0:
		p.set(extensions.ConditionHealthy, no, extensions.ReasonReconciling, fmt.Sprintf("no CRD of %s is established", p.kinds[missing].kind))
	default:
		p.set(extensions.ConditionHealthy, yes, extensions.ReasonSucceeded, "")
	}
}
