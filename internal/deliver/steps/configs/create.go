package configs

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/deliver/steps/kube"
	"mizzen.dev/mizzen/internal/kube/live"
)

// draft is a config that has yet to be stored.
type draft struct {
	Secret corev1.Secret `json:"output"`
	// Objects are the others that its template makes.
	Objects    map[string]kube.Value `json:"outputs"`
	Validation struct {
		Message string `json:"message"`
	} `json:"validation"`
	// sensitive is true if no tracker may hold those objects.
	sensitive bool
}

func (s store) create(ctx context.Context, c *call.Call, p params) (_ call.Reply, err error) {
	if err := s.confine(ctx, c, p); err != nil {
		return call.Reply{}, err
	}
	d := &draft{}
	if p.Template != "" {
		d, err = s.render(ctx, c, p)
		if err != nil {
			return call.Reply{}, fmt.Errorf("config template %s: %w", p.Template, err)
		}
	}
	objects, err := d.manifests(c, p)
	if err != nil {
		return call.Reply{}, err
	}
	if err := s.checkReplacing(ctx, c, &d.Secret); err != nil {
		return call.Reply{}, err
	}
	_, _, err = kube.Apply(ctx, c, objects, c.Sensitive || d.sensitive)
	return call.Reply{}, err
}

// stamp marks the config as made from a template.
func (d *draft) stamp(name string, template metav1.ObjectMeta) {
	d.Secret.Type = cmp.Or(d.Secret.Type, corev1.SecretType("/"+name))
	metav1.SetMetaDataLabel(&d.Secret.ObjectMeta, labelScope, template.Labels[labelScope])
	metav1.SetMetaDataAnnotation(&d.Secret.ObjectMeta, annotationSensitive, strconv.FormatBool(isSensitive(template)))
	metav1.SetMetaDataAnnotation(&d.Secret.ObjectMeta, annotationTemplateNamespace, template.Namespace)
}

// manifests completes the Secret, and returns it with the other objects.
func (d *draft) manifests(c *call.Call, p params) (objects []kube.Value, err error) {
	secret := &d.Secret
	secret.APIVersion, secret.Kind = "v1", "Secret"
	secret.Namespace, secret.Name = p.Namespace, cmp.Or(secret.Name, p.Name)
	_, template := p.template()
	metav1.SetMetaDataLabel(&secret.ObjectMeta, labelCatalog, catalog)
	metav1.SetMetaDataLabel(&secret.ObjectMeta, labelTemplate, template)
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, annotationAlias, "")
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, annotationDescription, "")
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	secret.Data[keyProperties] = p.Config

	var references []corev1.ObjectReference
	for _, key := range slices.Sorted(maps.Keys(d.Objects)) {
		object := d.Objects[key]
		ref, err := object.Ref(oam.LocalCluster)
		if err != nil {
			return nil, fmt.Errorf("outputs.%s: %w", key, err)
		}
		ref.Namespace = cmp.Or(object.GetNamespace(), p.Namespace)
		if resolved, err := c.Client.Cluster().Resolve(ref); err == nil { // applying reports any error
			ref = resolved
		}
		object.SetNamespace(ref.Namespace)
		live.SendTo(&object.Unstructured, ref.Cluster) // the stored references name no cluster
		objects, references = append(objects, object), append(references, ref.Stored().ObjectReference)
	}
	if len(references) > 0 {
		secret.Data[keyObjects], err = json.Marshal(references)
		if err != nil {
			return nil, err
		}
	}
	var manifest kube.Value
	manifest.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(secret)
	live.SendTo(&manifest.Unstructured, "")
	return append(objects, manifest), err
}

func (s store) checkReplacing(ctx context.Context, c *call.Call, wanted *corev1.Secret) error {
	var why redact.Safe
	switch old, err := s.get(ctx, c, params{Namespace: wanted.Namespace, Name: wanted.Name}); {
	case kube.IsAbsent(err):
		return nil
	case err != nil:
		return err
	case old.Labels[labelTemplate] != wanted.Labels[labelTemplate]:
		why = "it exists with another template, which cannot be changed"
	case wanted.Type != "" && old.Type != wanted.Type:
		why = "it exists with another type of Secret, which cannot be changed"
	default:
		return checkNotOfConfigObject(old)
	}
	return fmt.Errorf("config %s: %w", wanted.Name, why)
}
