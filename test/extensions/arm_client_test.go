package extensions_test

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"

	"mizzen.dev/mizzen/test/testenv"
)

// The stand-in is worth something only if a client that we did not write agrees with it.
func TestMicrosoftsClientWorksAgainstTheStandIn(t *testing.T) {
	for _, style := range append([]string{atOnce}, pollingStyles...) {
		t.Run(style, func(t *testing.T) {
			server, ctx, often := newARM(t, style), t.Context(), &runtime.PollUntilDoneOptions{Frequency: time.Millisecond}
			server.patience = 2
			options := azcore.ClientOptions{Transport: server.Client(), Cloud: cloud.Configuration{
				ActiveDirectoryAuthorityHost: server.URL,
				Services:                     map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: {Endpoint: server.URL, Audience: server.URL}},
			}}
			credential, err := azidentity.NewClientSecretCredential(tenant, "client", clientSecret,
				&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
			testenv.Must(t, err)
			resources, err := armresources.NewClient(server.subscription, credential, &arm.ClientOptions{ClientOptions: options})
			testenv.Must(t, err)
			id := server.id("assets")
			put := func() (armresources.ClientCreateOrUpdateByIDResponse, error) {
				poller, err := resources.BeginCreateOrUpdateByID(ctx, id[1:], "1", armresources.GenericResource{Location: new("West Europe")}, nil)
				if err != nil {
					return armresources.ClientCreateOrUpdateByIDResponse{}, err
				}
				if poller.Done() != (style == atOnce) {
					t.Errorf("right after the PUT, Done is %t", poller.Done())
				}
				return poller.PollUntilDone(ctx, often)
			}

			made, err := put()
			testenv.Must(t, err)
			if *made.Location != "westeurope" || made.Properties.(document)["provisioningState"] != "Succeeded" {
				t.Errorf("it was made in %s, with %v", *made.Location, made.Properties)
			}

			server.with(func() { server.outcome = "SkuNotAvailable" })
			_, err = put()
			if err == nil {
				t.Error("an operation that has failed gives no error")
			}
			server.with(func() { server.outcome = "" })

			deletion, err := resources.BeginDeleteByID(ctx, id[1:], "1", nil)
			testenv.Must(t, err)
			_, err = deletion.PollUntilDone(ctx, often)
			testenv.Must(t, err)
			_, err = resources.GetByID(ctx, id[1:], "1", nil)
			if absent, is := errors.AsType[*azcore.ResponseError](err); !is || absent.StatusCode != http.StatusNotFound || absent.ErrorCode != "ResourceNotFound" {
				t.Errorf("after its deletion, reading it gives %v", err)
			}
		})
	}
}
