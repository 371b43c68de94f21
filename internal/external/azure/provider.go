// Package azure is the provider of Azure Resource Manager's resources, of any type and API version.
package azure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
)

// The reasons that are Azure's alone, beside ARM's error codes.
const (
	ReasonNotFound             = "AzureResourceNotFound"
	ReasonSubscriptionMismatch = "SubscriptionMismatch"
	ReasonAuthentication       = "AuthenticationFailed"
	ReasonGroupNotEmpty        = "ResourceGroupNotEmpty"
	ReasonForeignURL           = "ForeignPollingURL"
)

// Type returns Azure's entry among the types of provider.
func Type(resync time.Duration) external.Type {
	throttles := &throttles{}
	return external.Type{
		Resync: resync, NotFoundReason: ReasonNotFound,
		New: func(spec *extensions.ExternalProviderSpec, credentials map[string][]byte) (external.Provider, error) {
			return newProvider(spec.Azure, credentials, throttles)
		},
	}
}

type provider struct {
	subscription subscription
	endpoint     *url.URL
	transport    *http.Transport
	pipeline     runtime.Pipeline
}

type parameters struct {
	Type       string          `json:"type"`
	APIVersion string          `json:"apiVersion"`
	Name       string          `json:"name"`
	ParentID   string          `json:"parentID"`
	Body       json.RawMessage `json:"body"`
}

func parametersOf(r external.Request) (p parameters, err error) {
	err = r.Decode(&p)
	switch {
	case err != nil:
		return p, err
	case p.Type == "" || p.APIVersion == "" || p.Name == "":
		return p, invalid("parameters needs type, apiVersion and name")
	case len(p.Body) == 0:
		p.Body = json.RawMessage("{}")
	case p.Body[0] != '{':
		return p, invalid("parameters.body must be an object")
	}
	return p, nil
}

func invalid(format string, args ...any) error {
	return external.Invalid(extensions.ReasonInvalidParameters, format, args...)
}

// Account implements external.Provider.
func (p *provider) Account() string {
	return p.endpoint.Host + "/" + strings.ToLower(p.subscription.id)
}

// Close implements external.Provider.
func (p *provider) Close() { p.transport.CloseIdleConnections() }

// Claim implements external.Provider.
func (p *provider) Claim(r external.Request) (external.Claim, error) {
	params, err := parametersOf(r)
	if err != nil {
		return external.Claim{}, err
	}
	if r.ParentID != "" && params.ParentID != "" {
		return external.Claim{}, invalid("give ownerRef or parameters.parentID, not both")
	}
	id, err := p.subscription.resourceID(r.ParentID+params.ParentID, params.Type, params.Name)
	if err == nil {
		err = p.subscription.checkScope(id)
	}
	// What a template does is not bounded by the ID of its deployment.
	if err == nil && strings.Contains(strings.ToLower(id), "/providers/microsoft.resources/deployment") && p.subscription.checkScope(p.subscription.absolute("")) != nil {
		err = external.Invalid(extensions.ReasonNotAllowed, "a deployment can reach the whole subscription, which the provider's allowedScopes do not allow")
	}
	return external.Claim{Key: strings.ToLower(id), ID: id}, err
}

// Observe implements external.Provider.
func (p *provider) Observe(ctx context.Context, r external.Request) (found external.Observation, err error) {
	params, err := parametersOf(r)
	if err != nil {
		return found, err
	}
	resource, err := p.read(ctx, http.MethodGet, r.ID, params.APIVersion)
	if err != nil {
		return found, unlessAbsent(err)
	}
	found.Exists = true
	if state := provisioningState(resource); state != "" {
		found.Details = map[string]string{"provisioningState": state}
		found.Differs = strings.EqualFold(state, "Failed") || strings.EqualFold(state, "Canceled")
		if !found.Differs && !strings.EqualFold(state, "Succeeded") {
			found.Busy = "Azure reports the resource as " + state
		}
	}
	found.Outputs = func(ctx context.Context) (map[string][]byte, error) {
		return p.outputs(ctx, r, params.APIVersion, resource)
	}
	body, err := withInputs(params.Body, r.Inputs)
	if err == nil {
		found.Fingerprint, err = fingerprint(body, resource)
	}
	return found, err
}

// Apply implements external.Provider.
func (p *provider) Apply(ctx context.Context, r external.Request) (external.Progress, error) {
	params, err := parametersOf(r)
	if err != nil {
		return external.Progress{}, err
	}
	body, err := withInputs(params.Body, r.Inputs)
	if err != nil {
		return external.Progress{}, err
	}
	response, err := p.send(ctx, http.MethodPut, r.ID, params.APIVersion, body)
	if err != nil {
		return external.Progress{}, classify(err)
	}
	return p.begin(ctx, response)
}

// Delete implements external.Provider.
func (p *provider) Delete(ctx context.Context, r external.Request) (external.Progress, error) {
	version, err := apiVersionOf(r)
	if err == nil && !r.DeleteContents {
		err = p.requireEmptyGroup(ctx, r.ID, version)
	}
	if err != nil {
		return external.Progress{}, err
	}
	response, err := p.send(ctx, http.MethodDelete, r.ID, version, nil)
	if err != nil {
		return external.Progress{}, unlessAbsent(err)
	}
	progress, err := p.begin(ctx, response)
	if err == nil && progress.Token == "" {
		err = p.confirmGone(ctx, r)
	}
	return progress, err
}

// apiVersionOf ignores the other parameters, so that a mistake in them does not hold up a deletion.
func apiVersionOf(r external.Request) (string, error) {
	var params struct {
		APIVersion string `json:"apiVersion"`
	}
	if json.Unmarshal(r.Parameters, &params) != nil || params.APIVersion == "" {
		return "", invalid("parameters needs apiVersion")
	}
	return params.APIVersion, nil
}

// confirmGone checks that the resource no longer exists, since the object that records it is deleted next.
func (p *provider) confirmGone(ctx context.Context, r external.Request) error {
	version, err := apiVersionOf(r)
	if err != nil {
		return err
	}
	if _, err := p.read(ctx, http.MethodGet, r.ID, version); err != nil {
		return unlessAbsent(err)
	}
	return &external.Error{Reason: extensions.ReasonDeleting, Message: "Azure has reported the deletion as done, but still has the resource", Final: true}
}

func (p *provider) read(ctx context.Context, method, path, apiVersion string) ([]byte, error) {
	response, err := p.send(ctx, method, path, apiVersion, nil)
	if err != nil {
		return nil, err
	}
	body, err := runtime.Payload(response)
	if err == nil && !json.Valid(body) {
		err = errors.New("it is not JSON")
	}
	if err != nil {
		return nil, fmt.Errorf("reading Azure's answer: %w", err)
	}
	return body, nil
}
