package azure

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
)

func TestIDs(t *testing.T) {
	const group, account = "/resourceGroups/shop", "/resourceGroups/shop/providers/Microsoft.Storage/storageAccounts/a"
	for _, c := range []struct{ parent, kind, name, want string }{
		{"", "Microsoft.Resources/resourceGroups", "shop", group},
		{"resourceGroups/shop/", "Microsoft.Storage/storageAccounts", "a", account},
		{"/subscriptions/s" + group, "Microsoft.Storage/storageAccounts", "a", account},
		{account, "microsoft.storage/storageaccounts/blobServices/containers", "default/c", account + "/blobServices/default/containers/c"},
		{group, "Microsoft.Storage/storageAccounts/blobServices", "a/default", account + "/blobServices/default"},
		{account, "Microsoft.Authorization/locks", "keep", account + "/providers/Microsoft.Authorization/locks/keep"},
		{"", "Microsoft.Authorization/locks", "keep", "/providers/Microsoft.Authorization/locks/keep"},

		{group, "Microsoft.Resources/resourceGroups", "inner", ""},
		{group, "Microsoft.Storage/storageAccounts", "a/b", ""},
		{group, "Microsoft.Storage", "a", ""},
		{group + "/../other", "Microsoft.Storage/storageAccounts", "a", ""},
		{group, "Microsoft.Storage/storageAccounts", "%2e%2e", ""},
		{group, "Microsoft.Storage/storageAccounts", `..\..`, ""},
	} {
		got, err := subscription{id: "s"}.resourceID(c.parent, c.kind, c.name)
		got = strings.TrimPrefix(got, "/subscriptions/s")
		if got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%v: got %q, %v", c, got, err)
		}
	}
}

func TestAFingerprintMovesOnlyWithWhatTheBodySets(t *testing.T) {
	const body = `{"location": "West Europe", "properties": {"password": "x", "rules": [{"port": 1}]}}`
	of := func(resource string) string {
		text, err := fingerprint([]byte(body), []byte(resource))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	first := of(`{"etag": "1", "location": "westeurope", "properties": {"rules": [{"port": 9007199254740993, "etag": "1"}]}}`)
	for resource, same := range map[string]bool{
		`{"etag": "2", "Location": "westeurope", "tags": {}, "properties": {"rules": [{"port": 9007199254740993, "etag": "2"}]}}`: true,
		`{"location": "westeurope", "properties": {"rules": [{"port": 9007199254740992}]}}`:                                       false,
		`{"location": "westeurope", "properties": {"rules": [{"port": 9007199254740993}, {"port": 22}]}}`:                         false,
		`{"location": "westeurope", "properties": {}}`:                                                                            false,
	} {
		if (of(resource) == first) != same {
			t.Errorf("%s gives %s, beside %s", resource, of(resource), first)
		}
	}
}

func armAnswer(status int, code string) error {
	return runtime.NewResponseError(&http.Response{
		StatusCode: status, Request: httptest.NewRequest(http.MethodPut, "/", nil),
		Body: io.NopCloser(strings.NewReader(fmt.Sprintf(`{"error": {"code": %q, "message": "Why.", "details": [{"message": "More."}]}}`, code))),
	})
}

func TestTheSeverityOfErrors(t *testing.T) {
	check := func(status int, want extensions.Severity, codes string) {
		for code := range strings.FieldsSeq(codes) {
			if got := classify(armAnswer(status, code)); got.Severity() != want || got.Reason != code || got.Message != "Why. More." {
				t.Errorf("%d %s: got %s, %+v", status, code, got.Severity(), *got)
			}
		}
	}
	check(400, extensions.SeverityWarning, `Conflict AnotherOperationInProgress AuthorizationFailed ResourceGroupNotFound
		ParentResourceNotFound PrincipalNotFound MissingSubscriptionRegistration ScopeLocked`)
	check(409, extensions.SeverityError, "InvalidParameter PropertyChangeNotAllowed SkuNotAvailable")
	check(400, extensions.SeverityError, "Unknown")
	check(409, extensions.SeverityWarning, "Unknown")
	check(500, extensions.SeverityWarning, "Unknown")
}

func TestOnlyA404AboutTheResourceMeansAbsent(t *testing.T) {
	for code, absent := range map[string]bool{"ResourceNotFound": true, "ResourceGroupNotFound": true, "InvalidApiVersionParameter": false, "SubscriptionNotFound": false} {
		if err := unlessAbsent(armAnswer(http.StatusNotFound, code)); (err == nil) != absent {
			t.Errorf("%s gives %v", code, err)
		}
	}
}
