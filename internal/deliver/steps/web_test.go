package steps

import (
	"compress/gzip"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cuev1alpha1 "mizzen.dev/mizzen/api/cue/v1alpha1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/steps/web"
)

func TestHTTPCarriesEveryPart(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Trailer", "Sum, Unsent")
		w.WriteHeader(http.StatusTeapot)
		fmt.Fprint(w, r.Method, " ", string(body), " ", r.Header["A"], r.Header["B"], r.Trailer["T"], r.Header["Content-Type"])
		w.Header().Set("Sum", "7")
	})
	req := oneCall("http.#Put", fmt.Sprintf(`{url: %q, request: {body: "b", header: {a: "1", b: ["2", "3"]}, trailer: t: "4"}}`, url))
	for _, want := range []string{`"statusCode":418`, `"body":"PUT b [1] [2 3] [4] [application/json]"`, `"trailer":{"Sum":["7"]}`, `"Date":["`} {
		require(t, calling(cueeval.NewInProcess()), req, want)
	}
}

func TestTheLimitOnRepliesCountsDecompressedBytes(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.Path[1:])
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		defer packed.Close()
		fmt.Fprint(packed, strings.Repeat("x", size))
	})
	e := calling(cueeval.NewInProcess())
	require(t, e, oneCall("http.#Get", fmt.Sprintf(`url: "%s/%d"`, url, testReplyBytes)), strings.Repeat("x", testReplyBytes))
	require(t, e, oneCall("http.#Get", fmt.Sprintf(`url: "%s/%d"`, url, testReplyBytes+1)), "limit: 1000 bytes in an HTTP reply, --max-http-reply-bytes")
}

func TestAReplyThatNeverEndsTimesOut(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	e := Calling(cueeval.NewInProcess(), Options{Limits: DefaultLimits}, nil, NewWeb(50*time.Millisecond, web.Limits{ReplyBytes: testReplyBytes}))
	require(t, e, oneCall("http.#Get", fmt.Sprintf(`url: "%s/?token=x"`, url)),
		"error: calling http.do at c: GET to "+strings.TrimPrefix(url, "http://")+": no whole reply within 50ms")
	require(t, e, oneCall("http.#Get", `url: "no-scheme"`), "the URL must be valid")
}

func TestConfigChecks(t *testing.T) {
	var server *httptest.Server
	server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case r.URL.Path == "/v2/":
			w.Header().Set("WWW-Authenticate", `Bearer realm="`+server.URL+`/token",service="s"`)
			w.WriteHeader(http.StatusUnauthorized)
		case password != "right":
			w.WriteHeader(http.StatusForbidden)
		case r.URL.Path == "/charts/index.yaml":
			fmt.Fprint(w, "apiVersion: v1\n", strings.Repeat(" ", 10*testReplyBytes))
		case r.URL.Path == "/token" && r.FormValue("service") != "s":
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	defer server.Close()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	repository := func(path, password string, ca []byte) cueeval.ComponentRequest {
		return oneCall("config.#HelmRepository", fmt.Sprintf(`{url: %q, username: "u", password: %q, caFile: %q}`, server.URL+path, password, ca))
	}
	registry := func(password string, insecure bool) cueeval.ComponentRequest {
		return oneCall("config.#ImageRegistry",
			fmt.Sprintf(`{registry: %q, auth: {username: "u", password: %q}, insecure: %t}`, server.Listener.Addr(), password, insecure))
	}
	e := calling(cueeval.NewInProcess())
	require(t, e, repository("/charts", "right", ca), `"result":true`)
	require(t, e, repository("/charts", "wrong", ca), `"result":false,"message":"the server answered 403 Forbidden"`)
	require(t, e, repository("/other", "right", ca), "not the index of a chart repository")
	require(t, e, repository("/charts", "right", nil), "certificate")
	require(t, e, registry("right", true), `"result":true`)
	require(t, e, registry("wrong", true), "403 Forbidden")
	require(t, e, registry("right", false), "certificate")
}

func FuzzTokenServer(f *testing.F) {
	f.Add(`Bearer realm="https://auth.example.com/token?a=b",service="s&x=y"`)
	f.Add(`Basic realm="https://example.com"`)
	f.Add(`bearer realm="%"`)
	f.Fuzz(func(t *testing.T, challenge string) {
		server := tokenServer(web.Reply{StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": {challenge}}})
		if server != nil && (server.Host == "" || !strings.HasPrefix(strings.ToLower(challenge), "bearer ")) {
			t.Errorf("%q sends the password to %q", challenge, server)
		}
	})
}

func TestProviders(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/refusing/f" {
			w.WriteHeader(http.StatusBadRequest)
		}
		if r.URL.Path != "/empty/f" {
			fmt.Fprintf(w, `{"path":%q}`, r.URL.Path)
		}
	}))
	defer server.Close()
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	var packages []*cuev1alpha1.Package
	add := func(path, protocol, base string) *cuev1alpha1.Package {
		p := &cuev1alpha1.Package{Spec: cuev1alpha1.PackageSpec{
			Path:      path,
			Provider:  &cuev1alpha1.Provider{Protocol: protocol, Endpoint: server.URL + base},
			Templates: map[string]string{"f.cue": `#F: {#do: "f", #provider: "same", $params: {}, $returns?: {...}}`},
		}}
		p.Name, p.CreationTimestamp = "same", metav1.Unix(int64(len(packages)), 0)
		p.Annotations = map[string]string{AnnotationCABundle: ca}
		packages = append([]*cuev1alpha1.Package{p}, packages...)
		return p
	}
	add("ext/a", "https", "/old")
	add("ext/a", "https", "/new")
	add("ext/b", "https", "/b")
	add("ext/empty", "https", "/empty")
	add("ext/refusing", "https", "/refusing")
	add("ext/ignoring", "https", "/refusing").Annotations[AnnotationIgnoreErrors] = "true"
	add("ext/grpc", "grpc", "")
	add("ext/verified", "https", "").Annotations = nil
	add("ext/unverified", "https", "/any").Annotations = map[string]string{AnnotationVerifyTLS: "false"}
	add("ext/badca", "https", "").Annotations[AnnotationCABundle] = "none"
	e := Calling(cueeval.NewInProcess(), Options{Limits: DefaultLimits, Packages: Fixed(packages...)}, nil, NewWeb(time.Minute, web.Limits{ReplyBytes: testReplyBytes}))
	for path, want := range map[string]string{
		"ext/a":          `{"path":"/old/f"}`,
		"ext/b":          `{"path":"/b/f"}`,
		"ext/empty":      "the reply, with status 200, is not a JSON object",
		"ext/refusing":   "the server answered with status 400",
		"ext/ignoring":   `{"path":"/refusing/f"}`,
		"ext/unverified": `{"path":"/any/f"}`,
		"ext/badca":      "holds no PEM certificate",
		"ext/grpc":       `protocol "grpc" is not supported`,
		"ext/verified":   "failed to verify certificate",
	} {
		require(t, e, component(fmt.Sprintf("import p %q\nc: p.#F, output: c.$returns", path)), want)
	}
	answer, err := e.Schema(t.Context(), cueeval.SchemaRequest{Template: cueeval.Template{Source: "import \"ext/a\"\nc: a.#F, output: {}"}})
	if err != nil || answer.Invalid != "" {
		t.Errorf("a schema request does not see the Package: %q, %v", answer.Invalid, err)
	}
}
