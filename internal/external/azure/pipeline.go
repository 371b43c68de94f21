package azure

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	armpolicy "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm/policy"
	armruntime "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/process/version"
)

const (
	clientSecretKey = "clientSecret"
	requestTimeout  = time.Minute
)

var publicCloud = extensions.AzureCloud{
	ResourceManager: "https://management.azure.com", Audience: "https://management.core.windows.net/",
	Authority: cloud.AzurePublic.ActiveDirectoryAuthorityHost,
}

func newProvider(spec *extensions.AzureProvider, credentials map[string][]byte, throttles *throttles) (_ *provider, err error) {
	place := cmp.Or(spec.Cloud, &publicCloud)
	p := &provider{subscription: subscription{id: spec.SubscriptionID, scopes: spec.AllowedScopes}}
	p.endpoint, err = url.Parse(place.ResourceManager)
	if err != nil {
		return nil, err
	}
	p.transport, err = external.NewTransport(place.CABundle)
	if err != nil {
		return nil, err
	}
	options := azcore.ClientOptions{
		Cloud: cloud.Configuration{ActiveDirectoryAuthorityHost: place.Authority, Services: map[cloud.ServiceName]cloud.ServiceConfiguration{
			cloud.ResourceManager: {Endpoint: place.ResourceManager, Audience: cmp.Or(place.Audience, place.ResourceManager)},
		}},
		Transport: &http.Client{Transport: p.transport, Timeout: requestTimeout, CheckRedirect: external.RefuseRedirects},
		// The SDK's retries, and its registration of resource providers below, would hold a worker for minutes.
		Retry: policy.RetryOptions{MaxRetries: -1},
	}
	credential, err := newCredential(spec, credentials, options)
	if err != nil {
		return nil, err
	}
	// These come before the token is fetched and added.
	guards := runtime.PipelineOptions{PerCall: []policy.Policy{ownHost(p.endpoint.Host), throttles.of(p.Account(), spec.SubscriptionID)}}
	p.pipeline, err = armruntime.NewPipeline("mizzen", version.Version, credential, guards,
		&armpolicy.ClientOptions{ClientOptions: options, DisableRPRegistration: true})
	return p, err
}

// newCredential never falls back on another way to log in, which could be an identity with more rights.
func newCredential(spec *extensions.AzureProvider, credentials map[string][]byte, options azcore.ClientOptions) (azcore.TokenCredential, error) {
	// Discovery would ask the public cloud about a private one.
	private := spec.Cloud != nil
	switch spec.Auth {
	case extensions.AzureClientSecret:
		secret := strings.TrimSpace(string(credentials[clientSecretKey]))
		if secret == "" {
			return nil, errors.New("its Secret has no key " + clientSecretKey)
		}
		return azidentity.NewClientSecretCredential(spec.TenantID, spec.ClientID, secret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: private})
	case extensions.AzureWorkloadIdentity:
		return azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
			ClientOptions: options, TenantID: spec.TenantID, ClientID: spec.ClientID, DisableInstanceDiscovery: private,
		})
	case extensions.AzureManagedIdentity:
		managed := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: options}
		if spec.ClientID != "" {
			managed.ID = azidentity.ClientID(spec.ClientID)
		}
		return azidentity.NewManagedIdentityCredential(managed)
	}
	return nil, fmt.Errorf("auth %q is unknown", spec.Auth)
}

// ownHost keeps the token from a polling URL that names another server.
type ownHost string

// Do implements policy.Policy.
func (host ownHost) Do(request *policy.Request) (*http.Response, error) {
	canonical := func(host string) string { return strings.TrimSuffix(strings.ToLower(host), ":443") }
	if target := request.Raw().URL; target.Scheme != "https" || canonical(target.Host) != canonical(string(host)) {
		return nil, external.Invalid(ReasonForeignURL, "the operation is to be polled at %s://%s, which is not the provider's endpoint", target.Scheme, target.Host)
	}
	return request.Next()
}

// send returns an error for every answer that is no success.
func (p *provider) send(ctx context.Context, method, path, apiVersion string, body []byte) (*http.Response, error) {
	if err := p.subscription.checkScope(path); err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "https", Host: p.endpoint.Host, Path: path, RawQuery: url.Values{"api-version": {apiVersion}}.Encode()}
	request, err := runtime.NewRequest(ctx, method, address.String())
	if err == nil && body != nil {
		err = request.SetBody(streaming.NopCloser(bytes.NewReader(body)), "application/json")
	}
	if err != nil {
		return nil, err
	}
	request.Raw().Header.Set("Accept", "application/json")
	response, err := p.pipeline.Do(request)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = runtime.NewResponseError(response)
	}
	return response, err
}
