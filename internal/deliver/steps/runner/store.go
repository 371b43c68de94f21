package runner

import (
	"context"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/plan/revision"
)

const (
	annotationStartTime = "vela.io/startTime"
	// annotationSecret on the ConfigMap names the Secret that holds the rest of the context, if there is one.
	annotationSecret = oam.MizzenDomain + "/context-secret"
	secretType       = oam.MizzenDomain + "/workflow-context"
)

// stored is a context as it rests. What may come from a Secret is kept apart, in a Secret.
type stored struct {
	plain, secret map[string]string
	// configMap and companion have a resource version if they exist.
	configMap corev1.ConfigMap
	companion corev1.Secret
	// encrypted is what companion holds. It is nil unless that is encrypted and readable.
	encrypted map[string]string
}

func (r *Run) load(ctx context.Context) (s stored, exists bool, err error) {
	s, exists, err = r.loadPlain(ctx)
	if err != nil {
		return s, false, err
	}
	readable, err := r.loadSecret(ctx, &s)
	return s, exists && readable, err
}

func (r *Run) loadPlain(ctx context.Context) (s stored, exists bool, err error) {
	s.plain, s.secret = map[string]string{}, map[string]string{}
	names := r.contextNames(r.Delivery.Target.App.UID)
	if r.InMemory {
		s.configMap.Name = names[0]
		if r.Memory.context != nil {
			maps.Copy(s.plain, r.Memory.context.plain)
			maps.Copy(s.secret, r.Memory.context.secret)
		}
		return s, r.Memory.context != nil, nil
	}
	if backend := r.Status.ContextBackend; backend != nil {
		names[0] = backend.Name
	}
	exists, err = r.find(ctx, &s.configMap, names...)
	if err != nil {
		return s, false, err
	}
	maps.Copy(s.plain, s.configMap.Data)
	return s, exists, nil
}

// contextNames returns the usual name of the ConfigMap, and the one to use if that is taken.
func (r *Run) contextNames(app types.UID) []string {
	name := "workflow-" + r.Delivery.Target.App.Name + "-context"
	return []string{name, name + "-" + uidSuffix(app)}
}

func uidSuffix(uid types.UID) string { return string(uid[max(len(uid)-5, 0):]) }

// find reads the first of the names that no other's object has taken. If none of ours has it, object is made ready to create.
// Status can be edited, so a name from there opens nothing that the Application does not control.
func (r *Run) find(ctx context.Context, object client.Object, names ...string) (exists bool, err error) {
	app := r.Delivery.Target.App
	for _, name := range names {
		found := object.DeepCopyObject().(client.Object)
		err := keeping(ctx, object, func(ctx context.Context) error {
			return r.Reader.Get(ctx, client.ObjectKey{Namespace: app.Namespace, Name: name}, found)
		})
		switch {
		case apierrors.IsNotFound(err):
			var owned metav1.ObjectMeta
			revision.Own(&owned, app)
			object.SetNamespace(app.Namespace)
			object.SetName(name)
			object.SetOwnerReferences(owned.OwnerReferences)
			return false, nil
		case err != nil:
			return false, err
		case metav1.IsControlledBy(found, app):
			assign(object, found)
			return true, nil
		}
	}
	return false, fmt.Errorf("the name %s is taken by an object that is not this Application's", names[len(names)-1])
}

func assign(to, from client.Object) {
	switch to := to.(type) {
	case *corev1.ConfigMap:
		*to = *from.(*corev1.ConfigMap)
	case *corev1.Secret:
		*to = *from.(*corev1.Secret)
	}
}

// store writes the Secret first, since the ConfigMap points at it.
func (r *Run) store(ctx context.Context, s *stored) error {
	backend := &corev1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: r.Delivery.Target.App.Namespace, Name: s.configMap.Name}
	if r.InMemory {
		r.Memory.context, r.Status.ContextBackend = &stored{plain: maps.Clone(s.plain), secret: maps.Clone(s.secret)}, backend
		return nil
	}
	if err := r.storeSecret(ctx, s); err != nil {
		return err
	}
	before := s.configMap.DeepCopy()
	s.configMap.Data = maps.Clone(s.plain)
	metav1.SetMetaDataAnnotation(&s.configMap.ObjectMeta, annotationStartTime, r.Status.StartTime.UTC().Format(time.RFC3339))
	if s.companion.ResourceVersion != "" {
		metav1.SetMetaDataAnnotation(&s.configMap.ObjectMeta, annotationSecret, s.companion.Name)
	}
	if !maps.Equal(before.Data, s.configMap.Data) || !maps.Equal(before.Annotations, s.configMap.Annotations) {
		if err := r.write(ctx, &s.configMap); err != nil {
			return err
		}
	}
	backend.UID, r.Status.ContextBackend = s.configMap.UID, backend
	return nil
}

// keeping makes a request for a part of the context. The ConfigMap is the controller's, which may have no right to the Secret.
func keeping(ctx context.Context, object client.Object, request func(context.Context) error) error {
	if _, isSecret := object.(*corev1.Secret); isSecret {
		return cluster.ForOwnSecret(cluster.AsTenant(ctx), request)
	}
	return request(ctx)
}

func (r *Run) write(ctx context.Context, object client.Object) error {
	return keeping(ctx, object, func(ctx context.Context) error {
		if object.GetResourceVersion() == "" {
			return r.Writer.Create(ctx, object)
		}
		return r.Writer.Update(ctx, object)
	})
}

// Data returns the part of the context that holds nothing from a Secret, for the revision's record of the run.
func (r *Run) Data(ctx context.Context) (map[string]string, error) {
	if r.Status.ContextBackend == nil {
		return nil, nil
	}
	s, _, err := r.loadPlain(ctx)
	return s.plain, err
}
