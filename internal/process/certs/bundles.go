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
	"k8s.io/klog/v2"

	"mizzen.dev/mizzen/api/oam"
)

const (
	mutating   = "mutatingwebhookconfigurations"
	validating = "validatingwebhookconfigurations"
)

// configuration is what matters here of a webhook configuration of either kind. As JSON, it is a patch for one.
type configuration struct {
	resource string
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Webhooks []hook `json:"webhooks"`
}

type hook struct {
	Name         string                          `json:"name"`
	ClientConfig admissionv1.WebhookClientConfig `json:"clientConfig"`
}

// configurations holds those that exist. An installer may make them after the pod has started.
type configurations []configuration

func (r *Rotator) readConfigurations(ctx context.Context) (configurations, error) {
	var found configurations
	for _, resource := range []string{mutating, validating} {
		result := r.api.AdmissionregistrationV1().RESTClient().Get().Resource(resource).Name(r.options.Configuration).
			SetHeader("Accept", "application/json").Do(ctx)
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
			return nil, fmt.Errorf("reading %s/%s (--webhook-configuration): %w", resource, r.options.Configuration, err)
		}
		found = append(found, c)
	}
	return found, nil
}

// hosts returns the names that the API server expects the certificate to have.
func (cs configurations) hosts() []string {
	var hosts []string
	for _, c := range cs {
		for _, h := range c.Webhooks {
			if service := h.ClientConfig.Service; service != nil {
				hosts = append(hosts, service.Name+"."+service.Namespace+".svc")
			} else if address, err := url.Parse(*h.ClientConfig.URL); err == nil {
				hosts = append(hosts, address.Hostname())
			}
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// published returns the bundles of all webhooks, each distinct one once.
func (cs configurations) published() []byte {
	var bundles [][]byte
	for _, c := range cs {
		for _, h := range c.Webhooks {
			bundles = append(bundles, h.ClientConfig.CABundle)
		}
	}
	slices.SortFunc(bundles, bytes.Compare)
	return bytes.Join(slices.CompactFunc(bundles, bytes.Equal), []byte("\n"))
}

func (cs configurations) carry(bundle []byte) bool {
	return !slices.ContainsFunc(cs, func(c configuration) bool { return !c.carries(bundle) })
}

func (c configuration) carries(bundle []byte) bool {
	return !slices.ContainsFunc(c.Webhooks, func(h hook) bool { return !bytes.Equal(h.ClientConfig.CABundle, bundle) })
}

// publish writes the bundles and no other field, so that Helm's or a GitOps tool's next apply meets no conflict.
func (r *Rotator) publish(ctx context.Context, found configurations, bundle []byte) error {
	for _, c := range found {
		if c.carries(bundle) {
			continue
		}
		change := configuration{Metadata: c.Metadata}
		for _, h := range c.Webhooks {
			change.Webhooks = append(change.Webhooks, hook{Name: h.Name, ClientConfig: admissionv1.WebhookClientConfig{CABundle: bundle}})
		}
		patch, err := json.Marshal(change)
		if err != nil {
			return err
		}
		err = r.api.AdmissionregistrationV1().RESTClient().Patch(types.StrategicMergePatchType).Resource(c.resource).Name(r.options.Configuration).
			Param("fieldManager", oam.FieldManager).Body(patch).Do(ctx).Error()
		if err != nil {
			return fmt.Errorf("writing the CA bundles of %s/%s: %w", c.resource, r.options.Configuration, err)
		}
		klog.InfoS("Wrote the CA bundles", "resource", c.resource, "name", r.options.Configuration)
	}
	return nil
}
