package azure

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
)

// armOperation is named in every stored token, so it must never be renamed.
type armOperation struct{}

// UnmarshalJSON takes any answer. The resource is read afresh once an operation has ended.
func (*armOperation) UnmarshalJSON([]byte) error { return nil }

// begin starts polling for a write that ARM has accepted.
func (p *provider) begin(ctx context.Context, response *http.Response) (external.Progress, error) {
	if response.Header.Get("Azure-AsyncOperation") != "" || response.StatusCode == http.StatusAccepted && response.Header.Get("Location") != "" {
		response.Body = http.NoBody // the SDK would take the state from before the write for the operation's
	}
	poller, err := runtime.NewPoller[armOperation](response, p.pipeline, nil)
	var progress external.Progress
	if err == nil {
		progress, err = progressOf(ctx, poller, response)
	}
	if err != nil {
		failure := *classify(err)
		failure.Final = false // something may have been written
		return progress, &failure
	}
	return progress, nil
}

// Poll implements external.Provider.
func (p *provider) Poll(ctx context.Context, r external.Request, operation extensions.Operation) (external.Progress, error) {
	poller, err := runtime.NewPollerFromResumeToken[armOperation](operation.Token, p.pipeline, nil)
	if err != nil || poller.Done() {
		return external.Progress{}, external.ErrOperationLost
	}
	response, err := poller.Poll(ctx)
	if err == nil && isPollError(response.StatusCode) {
		err = runtime.NewResponseError(response)
	}
	var progress external.Progress
	if err == nil {
		progress, err = progressOf(ctx, poller, response)
	}
	if err != nil {
		return progress, pollFailure(err, poller.Done())
	}
	if progress.Token == "" && operation.Kind == extensions.OperationDelete {
		err = p.confirmGone(ctx, r)
	}
	return progress, err
}

func progressOf(ctx context.Context, poller *runtime.Poller[armOperation], response *http.Response) (external.Progress, error) {
	if poller.Done() {
		_, err := poller.Result(ctx)
		return external.Progress{}, err
	}
	token, err := poller.ResumeToken()
	return external.Progress{Token: token, After: retryAfter(response)}, err
}

// isPollError reports whether a status code means that the poll has failed, which says nothing of the operation.
func isPollError(code int) bool {
	return code >= http.StatusInternalServerError ||
		slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestTimeout, http.StatusTooManyRequests}, code)
}

func pollFailure(err error, ended bool) error {
	failure := *classify(err)
	answer, answered := errors.AsType[*azcore.ResponseError](err)
	if answered && (answer.StatusCode == http.StatusNotFound || answer.StatusCode == http.StatusGone) {
		return external.ErrOperationLost
	}
	hasOperationFailed := ended && answered && !isPollError(answer.StatusCode)
	failure.Final = hasOperationFailed || failure.Reason == ReasonForeignURL
	return &failure
}
