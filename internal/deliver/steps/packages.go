package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"

	cuev1alpha1 "mizzen.dev/mizzen/api/cue/v1alpha1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/steps/web"
)

// Packages returns the Package objects of all namespaces. The caller changes neither them nor the list.
type Packages func(context.Context) ([]cuev1alpha1.Package, error)

// Fixed returns Packages that never change.
func Fixed(packages ...*cuev1alpha1.Package) Packages {
	var all []cuev1alpha1.Package
	for _, p := range packages {
		all = append(all, *p)
	}
	return func(context.Context) ([]cuev1alpha1.Package, error) { return all, nil }
}

// packageList is the Packages that one request sees, the oldest first, so that a new Package cannot take over a path or a name
// in use.
type packageList []*cuev1alpha1.Package

func newPackageList(ctx context.Context, packages Packages) (s packageList, err error) {
	all, err := packages(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing Packages: %w", err)
	}
	for i := range all {
		s = append(s, &all[i])
	}
	slices.SortFunc(s, func(a, b *cuev1alpha1.Package) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return s, nil
}

func (s packageList) at(path string) *cuev1alpha1.Package {
	if i := slices.IndexFunc(s, func(p *cuev1alpha1.Package) bool { return p.Spec.Path == path }); i >= 0 {
		return s[i]
	}
	return nil
}

// importedBy returns what the sources import, directly or not. No other Package reaches the evaluator, so none can do harm.
func (s packageList) importedBy(sources ...string) (imported []cueeval.Package) {
	if len(s) == 0 {
		return nil
	}
	for queue := slices.Clone(sources); len(queue) > 0; queue = queue[1:] {
		for _, path := range cueeval.Imports(queue[0]) {
			p := s.at(path)
			if p == nil || slices.ContainsFunc(imported, func(seen cueeval.Package) bool { return seen.Path == path }) {
				continue
			}
			imported = append(imported, cueeval.Package{Path: path, Files: p.Spec.Templates})
			for _, file := range slices.Sorted(maps.Keys(p.Spec.Templates)) {
				queue = append(queue, p.Spec.Templates[file])
			}
		}
	}
	return imported
}

// provider returns the Package that serves the calls under a name. Names repeat between namespaces, so an imported one goes first.
func (s packageList) provider(name string, imported []cueeval.Package) *cuev1alpha1.Package {
	var candidates packageList
	for _, p := range imported {
		candidates = append(candidates, s.at(p.Path))
	}
	for _, p := range append(candidates, s...) {
		if p.Name == name && p.Spec.Provider != nil {
			return p
		}
	}
	return nil
}

// provided is a function that a Package's own server answers.
func (w *Web) provided(p *cuev1alpha1.Package, function string) function {
	return typed(func(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
		provider := p.Spec.Provider
		if provider.Protocol != "http" && provider.Protocol != "https" {
			return nil, plainError(fmt.Sprintf("the provider's protocol %q is not supported; use http or https", provider.Protocol))
		}
		address, err := url.JoinPath(provider.Endpoint, function)
		if err != nil {
			return nil, plainError("the provider's endpoint is not a valid URL")
		}
		post := httpParams{Method: http.MethodPost, URL: address}
		post.Request.Body, post.Request.Header = string(params), web.Fields{}
		for name, value := range provider.Header {
			post.Request.Header[name] = web.Values{value}
		}
		config, err := ProviderTLS(p)
		if err != nil {
			return nil, err
		}
		via := w.verifying
		if config != nil {
			via.Transport = web.Transport(config)
			defer via.Transport.CloseIdleConnections()
		}
		return fetchObject(ctx, via, post, p.Annotations[AnnotationIgnoreErrors] == "true")
	})
}
