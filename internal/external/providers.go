package external

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/process/panics"
)

// Providers turns ExternalProvider objects into providers, and keeps each for as long as its settings and credentials last.
type Providers struct {
	// Reader has no cache, so a namespace that is no longer allowed loses its access at once.
	Reader client.Reader
	Types  map[extensions.ProviderType]Type

	mu   sync.Mutex
	open map[string]opened
}

type opened struct {
	provider Provider
	version  string
}

// AllowedProvider is a provider that a namespace may use.
type AllowedProvider struct {
	Provider
	Type Type
}

// For returns the provider of that name, if the namespace may use it. The credentials' Secret is added to seen.
func (p *Providers) For(ctx context.Context, name, namespace string, seen SecretVersions) (AllowedProvider, error) {
	object := &extensions.ExternalProvider{}
	if err := p.Reader.Get(ctx, client.ObjectKey{Name: name}, object); apierrors.IsNotFound(err) {
		return AllowedProvider{}, Missing(extensions.ReasonReferenceNotFound, "there is no ExternalProvider %q", name)
	} else if err != nil {
		return AllowedProvider{}, fmt.Errorf("reading ExternalProvider %q: %w", name, err)
	}
	if err := p.checkAllowed(ctx, object, namespace); err != nil {
		return AllowedProvider{}, err
	}
	credentials := &corev1.Secret{}
	if ref := object.Spec.Credentials(); ref != nil {
		secret, err := seen.Secret(ctx, p.Reader, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name})
		if err != nil {
			return AllowedProvider{}, err
		}
		if secret == nil {
			return AllowedProvider{}, Missing(extensions.ReasonSecretNotFound, "the Secret of ExternalProvider %q does not exist", name)
		}
		credentials = secret
	}
	return p.reuse(object, credentials)
}

func (p *Providers) checkAllowed(ctx context.Context, object *extensions.ExternalProvider, name string) error {
	allowed, err := metav1.LabelSelectorAsSelector(object.Spec.AllowedNamespaces)
	if err != nil {
		return Invalid(extensions.ReasonInvalidProvider, "allowedNamespaces of ExternalProvider %q: %v", object.Name, err)
	}
	namespace := &corev1.Namespace{}
	if err := p.Reader.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
		return fmt.Errorf("reading namespace %s: %w", name, err)
	}
	if !allowed.Matches(labels.Set(namespace.Labels)) {
		// Namespaces are not watched, so this is retried soon, to notice a label that is added.
		return Missing(extensions.ReasonNotAllowed, "allowedNamespaces of ExternalProvider %q does not select namespace %s", object.Name, name)
	}
	return nil
}

func (p *Providers) reuse(object *extensions.ExternalProvider, credentials *corev1.Secret) (AllowedProvider, error) {
	kind, known := p.Types[object.Spec.Type]
	if !known {
		return AllowedProvider{}, Invalid(extensions.ReasonInvalidProvider, "ExternalProvider %q has the unknown type %q", object.Name, object.Spec.Type)
	}
	version := fmt.Sprint(object.UID, "/", object.Generation, "/", credentials.ResourceVersion)
	p.mu.Lock()
	defer p.mu.Unlock()
	if kept := p.open[object.Name]; kept.version == version {
		return AllowedProvider{kept.provider, kind}, nil
	}
	provider, err := kind.New(&object.Spec, credentials.Data)
	if err != nil {
		return AllowedProvider{}, Invalid(extensions.ReasonInvalidProvider, "ExternalProvider %q: %v", object.Name, err)
	}
	p.close(object.Name)
	if p.open == nil {
		p.open = map[string]opened{}
	}
	p.open[object.Name] = opened{provider, version}
	return AllowedProvider{provider, kind}, nil
}

// Forget closes the provider of an object that has been deleted.
func (p *Providers) Forget(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.close(name)
}

func (p *Providers) close(name string) {
	if kept, found := p.open[name]; found {
		delete(p.open, name)
		go func() { _ = panics.Catch(kept.provider.Close) }() // A panic is logged, and the provider is not used again.
	}
}
