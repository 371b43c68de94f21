package objcache

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/dynamic"

	"mizzen.dev/mizzen/internal/kube/live"
)

const listPageItems = 100

// ListPages lists page by page, and calls each for every item. By returning an error, each can stop a huge list before it exhausts memory.
// It returns the list without its items.
func ListPages(
	ctx context.Context, resource dynamic.ResourceInterface, options metav1.ListOptions, each func(*unstructured.Unstructured) error,
) (*unstructured.Unstructured, error) {
	options.Limit = listPageItems
	for {
		page, err := resource.List(ctx, options)
		if err != nil {
			return nil, err
		}
		for i := range page.Items {
			if err := each(&page.Items[i]); err != nil {
				return nil, err
			}
		}
		options.Continue = page.GetContinue()
		if options.Continue == "" {
			return &unstructured.Unstructured{Object: page.Object}, nil
		}
	}
}

// SelectorFor returns the selector for a template's labels. Unchecked, a value such as "a,b" would be read as syntax.
func SelectorFor(matching map[string]string) (string, error) {
	selector, err := labels.ValidatedSelectorFromSet(matching)
	if err != nil {
		return "", err
	}
	return selector.String(), nil
}

// Resolve returns a reference as the server would spell it: a kind such as "pod" gets its capitals,
// and one that has no namespaces loses the namespace.
func (c *Cluster) Resolve(ref live.Ref) (live.Ref, error) {
	v, mapping, err := c.mapping(ref)
	if err != nil {
		return ref, err
	}
	if ref.Kind == strings.ToLower(ref.Kind) {
		kind, err := v.mapper.KindFor(mapping.Resource)
		if err != nil {
			return ref, err
		}
		ref.Kind = kind.Kind
	}
	namespaced, err := c.IsNamespaced(ref)
	if !namespaced {
		ref.Namespace = ""
	}
	return ref, err
}
