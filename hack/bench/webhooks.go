package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/hack/localcluster"
)

// withWebhooks points the webhooks of the subject's chart at loopback, if the set-up has any, and adds the flags that serve them.
// They fail closed, as they do once either chart is installed, so no write goes unchecked.
func (r *environment) withWebhooks(ctx context.Context, use func() error) error {
	if !r.webhooks {
		return use()
	}
	options, err := webhooksOf(ctx, r.chart)
	if err != nil {
		return fmt.Errorf("reading the webhooks of %s: %w", r.chart, err)
	}
	ports, err := localcluster.FreePorts(1)
	if err != nil {
		return err
	}
	options.LocalServingHost, options.LocalServingPort, options.MaxTime = "127.0.0.1", ports[0], localcluster.WaitTimeout
	if err := options.Install(r.cluster.Config); err != nil {
		return errors.Join(fmt.Errorf("installing the webhooks: %w", err), options.Cleanup())
	}
	r.flags = append(slices.Concat(r.flags, r.webhookFlags), "--use-webhook=true", fmt.Sprint("--webhook-port=", ports[0]), "--webhook-cert-dir="+options.LocalServingCertDir)
	return errors.Join(use(), options.Cleanup())
}

func webhooksOf(ctx context.Context, folder string) (*envtest.WebhookInstallOptions, error) {
	chart, err := loader.Load(folder)
	if err != nil {
		return nil, err
	}
	install := action.NewInstall(action.NewConfiguration())
	install.DryRunStrategy, install.ReleaseName, install.Namespace = action.DryRunClient, "bench", systemNamespace
	release, err := install.RunWithContext(ctx, chart, nil)
	if err != nil {
		return nil, err
	}
	options := &envtest.WebhookInstallOptions{}
	for document := range strings.SplitSeq(release.(*releasev1.Release).Manifest, "\n---\n") {
		if err := addWebhooks(options, []byte(document)); err != nil {
			return nil, err
		}
	}
	if len(options.ValidatingWebhooks) == 0 {
		return nil, errors.New("the chart has none that validates")
	}
	return options, nil
}

// addWebhooks does nothing with a manifest of another kind.
func addWebhooks(options *envtest.WebhookInstallOptions, manifest []byte) error {
	var kind metav1.TypeMeta
	err := yaml.Unmarshal(manifest, &kind)
	switch kind.Kind {
	case "MutatingWebhookConfiguration":
		configuration := &admissionv1.MutatingWebhookConfiguration{}
		err = yaml.Unmarshal(manifest, configuration)
		for i := range configuration.Webhooks {
			configuration.Webhooks[i].FailurePolicy = new(admissionv1.Fail)
		}
		options.MutatingWebhooks = append(options.MutatingWebhooks, configuration)
	case "ValidatingWebhookConfiguration":
		configuration := &admissionv1.ValidatingWebhookConfiguration{}
		err = yaml.Unmarshal(manifest, configuration)
		for i := range configuration.Webhooks {
			configuration.Webhooks[i].FailurePolicy = new(admissionv1.Fail)
		}
		options.ValidatingWebhooks = append(options.ValidatingWebhooks, configuration)
	}
	return err
}

// awaitAdmission returns once a sound Application is admitted, and one with an unknown type is not.
func (d *driver) awaitAdmission(ctx context.Context) error {
	try := func(ctx context.Context, text string) error {
		app := &unstructured.Unstructured{}
		err := app.UnmarshalJSON([]byte(text))
		if err == nil {
			_, err = d.dynamic.Resource(applications).Namespace(namespace).Create(ctx, app, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		}
		return err
	}
	return localcluster.Await(ctx, "the webhooks to answer", func(ctx context.Context) error {
		sound := d.manifest("probe", 1)
		if err := try(ctx, sound); err != nil {
			return err
		}
		if try(ctx, strings.Replace(sound, `"webservice"`, `"mistyped"`, 1)) == nil {
			return errors.New("an Application with an unknown type is admitted")
		}
		return nil
	})
}
