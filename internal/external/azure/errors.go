package azure

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/tidwall/gjson"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
)

const (
	codeThrottled = "SubscriptionRequestsThrottled"
	// longestHint caps Retry-After, so that one wrong header cannot stop the work on a resource for good.
	longestHint = time.Hour
)

var (
	retryableCodes = []string{
		"AnotherOperationInProgress", "AuthorizationFailed", "Conflict", "MissingSubscriptionRegistration", "ParentResourceNotFound",
		"PrincipalNotFound", "ResourceGroupNotFound", "RetryableErrorDueToAnotherOperation", "ScopeLocked", codeThrottled,
	}
	fatalCodes = []string{"InvalidParameter", "PropertyChangeNotAllowed", "SkuNotAvailable"}
	// These come with a 404 that is about the request itself, and does not mean that the resource is absent.
	misaddressedCodes = []string{"InvalidApiVersionParameter", "InvalidResourceNamespace", "InvalidResourceType", "SubscriptionNotFound"}

	usableReason = regexp.MustCompile(`^[A-Za-z][\w.-]{0,127}$`)
)

// unlessAbsent returns nil if ARM's error says that the resource does not exist.
func unlessAbsent(err error) error {
	answer, answered := errors.AsType[*azcore.ResponseError](err)
	if answered && answer.StatusCode == http.StatusNotFound && !slices.Contains(misaddressedCodes, answer.ErrorCode) {
		return nil
	}
	return classify(err)
}

func classify(err error) *external.Error {
	if login, is := errors.AsType[*azidentity.AuthenticationFailedError](err); is {
		return &external.Error{Reason: ReasonAuthentication, Message: loginFailure(login), Final: true}
	}
	answer, answered := errors.AsType[*azcore.ResponseError](err)
	if !answered {
		if request, is := errors.AsType[*url.Error](err); is {
			err = fmt.Errorf("no answer from Azure: %w", request.Err) // a polling URL can run to 4 KB
		}
		return external.Classify(err)
	}
	code, status := answer.ErrorCode, answer.StatusCode
	failure := &external.Error{
		Reason: extensions.ReasonFailed, Message: causeIn(answer.RawResponse), After: retryAfter(answer.RawResponse),
		Final: status >= http.StatusBadRequest && status < http.StatusInternalServerError && status != http.StatusRequestTimeout,
	}
	if usableReason.MatchString(code) {
		failure.Reason = code
	}
	if slices.Contains(fatalCodes, code) || status == http.StatusBadRequest && !slices.Contains(retryableCodes, code) {
		failure.Retry = external.RetryOnChange
	}
	return failure
}

func causeIn(response *http.Response) string {
	body, _ := runtime.Payload(response) // without it, the status is the cause
	causes := []string{cmp.Or(gjson.GetBytes(body, "error.message").String(), gjson.GetBytes(body, "message").String())}
	for _, detail := range gjson.GetBytes(body, "error.details.#.message").Array() {
		causes = append(causes, detail.String())
	}
	if cause := strings.TrimSpace(strings.Join(causes, " ")); cause != "" {
		return cause
	}
	if state := cmp.Or(gjson.GetBytes(body, "status").Str, provisioningState(body)); state != "" {
		return "the operation has ended as " + state
	}
	return "Azure answered " + response.Status
}

// loginFailure leaves out the times and trace IDs that follow the cause.
func loginFailure(failure *azidentity.AuthenticationFailedError) string {
	cause := failure.Error()
	if failure.RawResponse != nil {
		body, _ := runtime.Payload(failure.RawResponse)
		cause = cmp.Or(gjson.GetBytes(body, "error_description").Str, cause)
	}
	cause, _, _ = strings.Cut(cause, "\n")
	cause, _, _ = strings.Cut(cause, "Trace ID")
	return strings.TrimSpace(cause)
}

func retryAfter(response *http.Response) (delay time.Duration) {
	hint := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(hint, 10, 32); err == nil {
		delay = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(hint); err == nil {
		delay = time.Until(at)
	}
	return min(max(delay, 0), longestHint)
}
