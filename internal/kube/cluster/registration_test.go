package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/internal/kube/cluster"
)

func registered(credentialType string, data map[string]string) cluster.Registration {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "east", Labels: map[string]string{cluster.LabelCredentialType: credentialType}}, Data: map[string][]byte{},
	}
	for key, value := range data {
		secret.Data[key] = []byte(value)
	}
	return cluster.RegistrationOf(secret)
}

func TestOnlyASecretThatSaysSoSkipsVerification(t *testing.T) {
	for name, tc := range map[string]struct {
		data              map[string]string
		insecure, lacksCA bool
	}{
		"no CA":                {data: map[string]string{}, lacksCA: true},
		"an empty CA":          {data: map[string]string{"ca.crt": ""}},
		"the old key":          {data: map[string]string{"ca": ""}},
		"it says so":           {data: map[string]string{"insecure-skip-tls-verify": "true\n"}, insecure: true},
		"it says the opposite": {data: map[string]string{"insecure-skip-tls-verify": "false"}, lacksCA: true},
		"a CA wins":            {data: map[string]string{"insecure-skip-tls-verify": "true", "ca.crt": "PEM"}},
	} {
		tc.data["endpoint"], tc.data["token"] = "east.test:6443\n", "sesame\n"
		r := registered(cluster.CredentialToken, tc.data)
		config, err := r.RESTConfig()
		if err != nil || config.Insecure != tc.insecure || r.LacksCA != tc.lacksCA || config.Host != "https://east.test:6443" || config.BearerToken != "sesame" {
			t.Errorf("%s: %+v, %+v, %v", name, r, config, err)
		}
	}
}

func TestAFaultySecretIsExplainedWithoutItsCredentials(t *testing.T) {
	for want, r := range map[string]cluster.Registration{
		"has no endpoint":         registered(cluster.CredentialToken, map[string]string{"token": "sesame"}),
		"not the URL of a server": registered(cluster.CredentialToken, map[string]string{"endpoint": "https://me:sesame@east.test", "token": "sesame"}),
		"lacks token":             registered(cluster.CredentialToken, map[string]string{"endpoint": "east.test"}),
		"lacks tls.crt":           registered(cluster.CredentialCertificate, map[string]string{"endpoint": "east.test", "tls.key": "sesame"}),
		"proxy-url":               registered(cluster.CredentialToken, map[string]string{"endpoint": "east.test", "token": "x", "proxy-url": "://sesame"}),
		"--cluster-gateway-url":   registered("Dynamic", map[string]string{"endpoint": "east.test"}),
	} {
		if _, err := r.RESTConfig(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if printed := fmt.Sprintf("%+v", registered(cluster.CredentialToken, map[string]string{"token": "sesame"})); strings.Contains(printed, "sesame") {
		t.Errorf("a registration prints as %s", printed)
	}
}
