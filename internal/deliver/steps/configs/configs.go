// Package configs answers the calls of vela/config in workflow steps.
//
// A config is a Secret in KubeVela's format, so that its command line and Mizzen read each other's.
package configs

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/deliver/steps/kube"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
)

// The stored format.
const (
	labelCatalog  = "config.oam.dev/catalog"
	labelTemplate = "config.oam.dev/type"
	labelScope    = "config.oam.dev/scope"
	catalog       = "velacore-config"
	scopeSystem   = "system"

	annotationAlias             = "config.oam.dev/alias"
	annotationDescription       = "config.oam.dev/description"
	annotationSensitive         = "config.oam.dev/sensitive"
	annotationTemplateNamespace = "config.oam.dev/template-namespace"

	keyProperties = "input-properties"
	keyObjects    = "objects-reference"
)

// Functions returns vela/config and its flat spellings. evaluator renders config templates, and must make their calls.
func Functions(access kube.Access, evaluator cueeval.Evaluator) call.Table {
	s := store{access: access, evaluator: evaluator}
	table := call.Table{}
	for name, f := range map[string]call.Function{
		"create": call.Of(s.create), "read": call.Of(s.read), "list": call.Of(s.list), "delete": call.Of(s.delete),
	} {
		table[call.Name{Provider: "config", Function: name}] = f
		table[call.Name{Provider: call.ProviderOp, Function: name + "-config"}] = f
	}
	return table
}

type store struct {
	access    kube.Access
	evaluator cueeval.Evaluator
}

type params struct {
	Name      string          `json:"name"`
	Namespace string          `json:"namespace"`
	Template  string          `json:"template"`
	Config    json.RawMessage `json:"config"`
}

func (p params) ref() live.Ref { return kube.Ref("v1", "Secret", p.Namespace, p.Name) }

// template returns the namespace and the name of the config template.
func (p params) template() (namespace, name string) {
	if namespace, name, qualified := strings.Cut(p.Template, "/"); qualified {
		return namespace, name
	}
	return templateNamespace, p.Template
}

// get refuses any other Secret than a config.
func (s store) get(ctx context.Context, c *call.Call, p params) (*corev1.Secret, error) {
	if p.Name == "" || p.Namespace == "" {
		return nil, redact.Safe("a config needs a name and a namespace")
	}
	secret, err := kube.GetAs[corev1.Secret](ctx, s.access.Reader(c), p.ref())
	if err == nil && secret.Labels[labelCatalog] != catalog {
		return nil, fmt.Errorf("%s: %w", p.ref(), redact.Safe("the Secret is not a config"))
	}
	return secret, err
}

// readsShared reports whether a call that is confined to its own namespace asks for the system's configs. It may read those
// whose scope says that they are for all.
func (s store) readsShared(ctx context.Context, c *call.Call, p params) (bool, error) {
	err := s.access.Reader(c).Confine(ctx, cmp.Or(p.Namespace, c.App.Namespace)) // a missing one has an error of its own
	if err != nil && p.Namespace == templateNamespace {
		return true, nil
	}
	return false, err
}

// confine is for a call that writes.
func (s store) confine(ctx context.Context, c *call.Call, p params) error {
	if p.Name == "" || p.Namespace == "" {
		return redact.Safe("a config needs a name and a namespace")
	}
	return s.access.Reader(c).Confine(ctx, p.Namespace)
}

func isSensitive(object metav1.ObjectMeta) bool {
	return object.Annotations[annotationSensitive] == "true"
}

func propertiesOf(secret *corev1.Secret) (json.RawMessage, error) {
	data := secret.Data[keyProperties]
	var fields map[string]json.RawMessage
	if len(data) > 0 && json.Unmarshal(data, &fields) != nil {
		return nil, fmt.Errorf("config %s: %w", secret.Name, redact.Safe(keyProperties+" is not a JSON object"))
	}
	return cueeval.Object(fields), nil
}

func (s store) read(ctx context.Context, c *call.Call, p params) (call.Reply, error) {
	onlyShared, err := s.readsShared(ctx, c, p)
	if err != nil {
		return call.Reply{}, err
	}
	secret, err := s.get(ctx, c, p)
	if err != nil {
		return call.Reply{}, err
	}
	if onlyShared && secret.Labels[labelScope] != scopeSystem {
		return call.Reply{}, fmt.Errorf("config %s: %w", p.Name, redact.Safe("it is in another namespace, and its scope is not system"))
	}
	if isSensitive(secret.ObjectMeta) {
		return call.Reply{}, fmt.Errorf("config %s: %w", p.Name, redact.Safe("its template marks it as sensitive, so no step may read it"))
	}
	properties, err := propertiesOf(secret)
	if err != nil {
		return call.Reply{}, err
	}
	return call.Answer(map[string]json.RawMessage{"config": properties}, true)
}

type summary struct {
	Name        string `json:"name"`
	Alias       string `json:"alias"`
	Description string `json:"description"`
	// Config is null for a sensitive one.
	Config json.RawMessage `json:"config"`
}

func (s store) list(ctx context.Context, c *call.Call, p params) (call.Reply, error) {
	_, template := p.template()
	if template == "" || p.Namespace == "" {
		return call.Reply{}, redact.Safe("listing configs needs a template and a namespace")
	}
	wanted := map[string]string{labelCatalog: catalog, labelTemplate: template}
	if onlyShared, err := s.readsShared(ctx, c, p); err != nil {
		return call.Reply{}, err
	} else if onlyShared {
		wanted[labelScope] = scopeSystem
	}
	selector, err := objcache.SelectorFor(wanted)
	if err != nil {
		return call.Reply{}, fmt.Errorf("template: %w", err)
	}
	r := s.access.Reader(c)
	listing, err := r.List(ctx, p.ref(), metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return call.Reply{}, err
	}
	summaries := make([]summary, len(listing.Objects))
	for i, object := range listing.Objects {
		secret, err := kube.As[corev1.Secret](object)
		if err != nil {
			return call.Reply{}, err
		}
		summaries[i] = summary{Name: secret.Name, Alias: secret.Annotations[annotationAlias], Description: secret.Annotations[annotationDescription]}
		if !isSensitive(secret.ObjectMeta) {
			summaries[i].Config, err = propertiesOf(secret)
			if err != nil {
				return call.Reply{}, err
			}
		}
	}
	return call.Answer(map[string][]summary{"configs": summaries}, r.Sensitive)
}

// delete succeeds if there is no such config, as there is none when a step is evaluated again.
func (s store) delete(ctx context.Context, c *call.Call, p params) (call.Reply, error) {
	if err := s.confine(ctx, c, p); err != nil {
		return call.Reply{}, err
	}
	secret, err := s.get(ctx, c, p)
	if err == nil {
		err = checkNotOfConfigObject(secret)
	}
	if kube.IsAbsent(err) {
		return call.Reply{}, nil
	}
	if err != nil {
		return call.Reply{}, err
	}
	var stored []corev1.ObjectReference
	if data := secret.Data[keyObjects]; len(data) > 0 && json.Unmarshal(data, &stored) != nil {
		return call.Reply{}, fmt.Errorf("config %s: %w", p.Name, redact.Safe(keyObjects+" is not a list of objects"))
	}
	var made []live.Ref
	r := s.access.Reader(c)
	for _, o := range stored {
		ref, err := r.Resolve(kube.Ref(o.APIVersion, o.Kind, o.Namespace, o.Name))
		if err == nil {
			err = confineOutput(ctx, c, r, ref)
		}
		if err == nil {
			made = append(made, ref)
		} else if !kube.IsAbsent(err) {
			return call.Reply{}, err
		}
	}
	// The Secret goes last, since nothing else tells of those objects.
	if reply, err := s.access.Delete(ctx, c, made...); err != nil || reply.Waiting != "" {
		return reply, err
	}
	return s.access.Delete(ctx, c, p.ref())
}

// confineOutput lets an object outside the Application's namespace be deleted only if it is the Application's own. Whoever can
// write the config's Secret can list any object in it.
func confineOutput(ctx context.Context, c *call.Call, r *kube.Reader, ref live.Ref) error {
	if r.Confine(ctx, ref.Namespace) == nil {
		return nil
	}
	object, err := r.Get(ctx, ref)
	if err == nil && (object.Owner.Namespace != c.App.Namespace || object.Owner.Name != c.App.Name) {
		return fmt.Errorf("%s: %w", ref, redact.Safe("the config lists an object that is neither the Application's nor in its namespace"))
	}
	return err
}

// checkNotOfConfigObject fails for a Secret that KubeVela has rendered from a Config. It goes when that does, whoever has written it since.
func checkNotOfConfigObject(secret *corev1.Secret) error {
	if owner := metav1.GetControllerOf(secret); owner != nil && owner.Kind == "Config" && strings.HasPrefix(owner.APIVersion, "config.oam.dev/") {
		return fmt.Errorf("config %s: %w", secret.Name, redact.Safe("a Config object owns it, and that kind is not supported"))
	}
	return nil
}
