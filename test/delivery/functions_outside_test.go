package delivery_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/mailserver"
)

func (s *scene) serveForProbe(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	s.Cleanup(server.Close)
	return server.URL
}

func (s *scene) createSecretOf(name string, data map[string]string) {
	s.Helper()
	secret := s.secret(name)
	secret.StringData = data
	s.create(secret)
}

func TestHTTPFunctions(t *testing.T) {
	s := newScene(t, "--max-http-reply-bytes=1000")
	var limited atomic.Int32
	url := s.serveForProbe(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch r.URL.Path {
		case "/slow":
			<-r.Context().Done()
		case "/long":
			fmt.Fprint(w, strings.Repeat("x", 1001))
			return
		case "/limited":
			limited.Add(1)
		}
		w.Header().Set("Kind", "echo")
		w.WriteHeader(http.StatusTeapot)
		fmt.Fprint(w, r.Method, " ", string(body), r.Header["Content-Type"], r.Header["Token"])
	})
	at := func(path string) string { return fmt.Sprintf("url: %q", url+path) }

	s.inBothSpellings("every verb", func(s *scene, p spelling) {
		reply := p.pick("$returns", "response")
		s.requireSeen(s.probe("app", p,
			p.call("a", "http.#HTTPDo", at("/"))+p.call("b", "http.#HTTPGet", at("/"))+
				p.call("c", "http.#HTTPPost", at("/")+`, request: body: "{}"`)+
				p.call("d", "http.#HTTPPut", at("/")+`, request: {body: "text", header: token: "t"}`)+p.call("e", "http.#HTTPDelete", at("/"))+
				`seen: [a.`+reply+`.statusCode, a.`+reply+`.header.Kind, for r in [a, b, c, d, e] {r.`+reply+`.body}]`),
			`[418, [echo], "GET [application/json] []", "GET [application/json] []", "POST {}[application/json] []", "PUT text[] [t]", "DELETE [application/json] []"]`)
	})
	p := spelling{}
	s.run("bounds", func(s *scene) {
		s.requireProbeFails(s.probe("slow", p, p.call("c", "http.#HTTPDo", at("/slow")+`, request: timeout: "50ms"`)), "no whole reply within 50ms")
		s.requireProbeFails(s.probe("long", p, p.call("c", "http.#HTTPDo", at("/long"))), "--max-http-reply-bytes")
		s.requireProbeFails(s.probe("bad", p, p.call("c", "http.#HTTPDo", at("/")+`, request: timeout: "3"`)), "request.timeout")
		once := at("/limited") + `, request: ratelimiter: {limit: 1, period: "1h"}`
		s.requireProbeFails(s.probe("limited", p, p.call("a", "http.#HTTPDo", once)+p.call("b", "http.#HTTPDo", once)), "ratelimiter")
		s.equal("requests", int32(1), limited.Load())
	})
	s.run("a header from a Secret", func(s *scene) {
		s.createSecretOf("api", map[string]string{"token": "open-sesame"})
		from := func(key string) string {
			return p.call("c", "http.#HTTPDo", at("/")+`, request: headersFromSecret: [{header: "Token", secret: "api", key: "`+key+`"}]`)
		}
		app := s.probe("app", p, from("token")+`seen: c.$returns.body`)
		s.requireSeen(app, `"GET [application/json] [open-sesame]"`)
		s.requireNoLeak(app, "open-sesame")
		s.requireProbeFails(s.probe("bad", p, from("other")), `no key "other"`)
	})
	s.run("TLS", func(s *scene) {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, len(r.TLS.PeerCertificates)) }))
		server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
		server.StartTLS()
		s.Cleanup(server.Close)
		key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
		s.must(err)
		certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
		plain := map[string]string{"ca.crt": certificate, "client.crt": certificate, "client.key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))}
		twice := map[string]string{}
		for name, value := range plain {
			twice[name] = base64.StdEncoding.EncodeToString([]byte(value))
		}
		s.createSecretOf("plain", plain)
		s.createSecretOf("twice", twice)
		s.createSecretOf("authority", map[string]string{"ca.crt": certificate})
		s.createSecretOf("keyless", map[string]string{"client.crt": certificate})
		with := func(field, secret string) string {
			return p.call(field, "http.#HTTPDo", fmt.Sprintf(`url: %q, request: timeout: "1m", tls_config: secret: %q`, server.URL, secret))
		}
		s.requireSeen(s.probe("app", p, with("a", "plain")+with("b", s.namespace+"/twice")+with("c", "authority")+
			`seen: [for r in [a, b, c] {r.$returns.body}]`), `["1", "1", "0"]`)
		s.requireProbeFails(s.probe("untrusted", p, p.call("c", "http.#HTTPDo", fmt.Sprintf(`url: %q, request: timeout: "1m"`, server.URL))), "certificate")
		s.requireProbeFails(s.probe("absent", p, with("c", "absent")), "tls_config", "not found")
		s.requireProbeFails(s.probe("keyless", p, with("c", "keyless")), "not a matching pair")
	})
}

func TestMailAndMetricsFunctions(t *testing.T) {
	s := newScene(t, "--max-workflow-wait-backoff-time=1")
	s.inBothSpellings("a waiting step mails once", func(s *scene, p spelling) {
		server := mailserver.Start(s, mailserver.Options{Mechanism: "PLAIN", Password: "sesame"})
		app := s.probe("app", p, p.call("mail", "email.#SendEmail", fmt.Sprintf(`
			from: {address: "bot@example.com", password: "sesame", host: "127.0.0.1", port: %d}
			to: ["ops@example.com"], content: {subject: "Released", body: "<p>done</p>"}`, server.Port))+
			p.call("gate", "kube.#Read", named("ConfigMap", "gate"))+`wait: builtin.#ConditionalWait & {$params: continue: gate.$returns.err == _|_}`)
		s.create(app)
		s.waitStep(app, "probe", v1beta1.StepRunning)
		s.create(s.configMap("gate"))
		s.waitRunning(app)
		mails := server.Mails()
		if len(mails) != 1 || !containsAll(mails[0].Text, []string{"Subject: Released", "<p>done</p>"}) {
			s.Fatalf("the mails are %+v", mails)
		}
	})
	s.inBothSpellings("a check's timers last from one evaluation to the next", func(s *scene, p spelling) {
		url := s.serveForProbe(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, `{"status":"success","data":{"resultType":"scalar","result":[1,%q]}}`, r.FormValue("query"))
		})
		check := func(field, value string) string {
			return p.call(field, "metrics.#PromCheck", fmt.Sprintf(`metricEndpoint: %q, query: %q, condition: ">=0.9", duration: "1s", failDuration: "1s"`, url, value))
		}
		s.requireSeen(s.probe("app", p, check("good", "1")+check("bad", "0.5")+`
			wait: builtin.#ConditionalWait & {$params: continue: good.$returns.result && bad.$returns.failed}
			seen: [good.$returns.failed, bad.$returns.result, bad.$returns.message]`),
			`[false, false, "the query gives 0.5, and has not been >= 0.9 for 1s"]`)
	})
}
