package certs

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"mizzen.dev/mizzen/api/oam"
)

const (
	mutating   = "mutatingwebhookconfigurations"
	validating = "validatingwebhookconfigurations"
)

// Webhooks are the mutating and the validating webhook configuration of one name.
type Webhooks struct {
	Name string
	// FailurePolicy, if set, is given to each webhook once Serving returns nil. KubeVela's chart installs them with Ignore.
	FailurePolicy admissionv1.FailurePolicyType
	Serving       func() error
}

// configuration is what matters here of a webhook configuration of either kind. As JSON, it is a patch for one.
type configuration struct {
	resource string
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Webhooks []hook `json:"webhooks"`
}

type hook struct {
	Name          string                          `json:"name"`
	ClientConfig  admissionv1.WebhookClientConfig `json:"clientConfig"`
	FailurePolicy admissionv1.FailurePolicyType   `json:"failurePolicy,omitempty"`
}

// configurations holds those that exist. An installer may make them after the pod has started.
type configurations struct {
	Webhooks
	api   rest.Interface
	found []configuration
}

func (w Webhooks) watches(api kubernetes.Interface) []watched {
	registration := api.AdmissionregistrationV1().RESTClient()
	return []watched{
		watchOne(registration, mutating, types.NamespacedName{Name: w.Name}, &admissionv1.MutatingWebhookConfiguration{}),
		watchOne(registration, validating, types.NamespacedName{Name: w.Name}, &admissionv1.ValidatingWebhookConfiguration{}),
	}
}

func (w Webhooks) read(ctx context.Context, api kubernetes.Interface) (registration, error) {
	cs := configurations{Webhooks: w, api: api.AdmissionregistrationV1().RESTClient()}
	for _, resource := range []string{mutating, validating} {
		result := cs.api.Get().Resource(resource).Name(w.Name).SetHeader("Accept", "application/json").Do(ctx)
		err := result.Error()
		if apierrors.IsNotFound(err) {
			continue
		}
		c := configuration{resource: resource}
		if err == nil {
			body, _ := result.Raw()
			err = json.Unmarshal(body, &c)
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s/%s (--webhook-configuration): %w", resource, w.Name, err)
		}
		cs.found = append(cs.found, c)
	}
	return cs, nil
}

func (cs configurations) servers() (services []types.NamespacedName, hosts []string) {
	for _, c := range cs.found {
		for _, h := range c.Webhooks {
			if service := h.ClientConfig.Service; service != nil {
				services = append(services, types.NamespacedName{Namespace: service.Namespace, Name: service.Name})
			} else if address, err := url.Parse(*h.ClientConfig.URL); err == nil {
				hosts = append(hosts, address.Hostname())
			}
		}
	}
	return services, hosts
}

func (cs configurations) bundles() (bundles [][]byte) {
	for _, c := range cs.found {
		for _, h := range c.Webhooks {
			bundles = append(bundles, h.ClientConfig.CABundle)
		}
	}
	return bundles
}

// publish writes no other field than it must, so that Helm's or a GitOps tool's next apply meets no conflict.
func (cs configurations) publish(ctx context.Context, bundle []byte) error {
	isStale := func(h hook) bool {
		return !bytes.Equal(h.ClientConfig.CABundle, bundle) || cs.FailurePolicy != "" && h.FailurePolicy != cs.FailurePolicy
	}
	for _, c := range cs.found {
		if !slices.ContainsFunc(c.Webhooks, isStale) {
			continue
		}
		if cs.FailurePolicy != "" {
			if err := cs.Serving(); err != nil {
				return err
			}
		}
		change := configuration{Metadata: c.Metadata}
		for _, h := range c.Webhooks {
			change.Webhooks = append(change.Webhooks, hook{Name: h.Name, ClientConfig: admissionv1.WebhookClientConfig{CABundle: bundle}, FailurePolicy: cs.FailurePolicy})
		}
		patch, err := json.Marshal(change)
		if err != nil {
			return err
		}
		err = cs.api.Patch(types.StrategicMergePatchType).Resource(c.resource).Name(cs.Name).Param("fieldManager", oam.FieldManager).Body(patch).Do(ctx).Error()
		if err != nil {
			return fmt.Errorf("writing the CA bundles of %s/%s: %w", c.resource, cs.Name, err)
		}
		klog.InfoS("Wrote the CA bundles", "resource", c.resource, "name", cs.Name)
	}
	return nil
}
