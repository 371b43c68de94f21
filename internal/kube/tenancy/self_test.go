package tenancy

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
)

func TestAnIdentityIsReadFromCredentials(t *testing.T) {
	tokenOf := func(subject string) string {
		return "header." + base64.RawURLEncoding.EncodeToString([]byte(`{"sub":"`+subject+`"}`)) + ".signature"
	}
	certificate, _, err := cert.GenerateSelfSignedCertKey("robot", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, tc := range map[string]struct {
		credentials rest.Config
		want        string
	}{
		"a service account": {rest.Config{BearerToken: tokenOf("system:serviceaccount:a:b")}, `^system:serviceaccount:a:b \[system:serviceaccounts system:serviceaccounts:a\] <nil>$`},
		"a certificate":     {rest.Config{TLSClientConfig: rest.TLSClientConfig{CertData: certificate}}, `^robot@\d+ \[\] <nil>$`},
		"an impersonation":  {rest.Config{BearerToken: "x", Impersonate: rest.ImpersonationConfig{UserName: "ann", Groups: []string{"ops"}}}, `^ann \[ops\] <nil>$`},
		"another issuer's token, whose subject the server may map to any name": {rest.Config{BearerToken: tokenOf("ann")}, "before Kubernetes 1.28"},
		"an opaque token": {rest.Config{BearerToken: "x"}, "before Kubernetes 1.28"},
	} {
		self, err := identityIn(&tc.credentials)
		if got := fmt.Sprint(self.Username, " ", self.Groups, " ", err); !regexp.MustCompile(tc.want).MatchString(got) {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}
