package steps

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/steps/web"
)

const testReplyBytes = 1000

func calling(next cueeval.Evaluator) cueeval.Evaluator {
	return Calling(next, Options{Limits: DefaultLimits}, nil, NewWeb(time.Minute, web.Limits{ReplyBytes: testReplyBytes}))
}

// oneCall is a template whose output is what the function returns.
func oneCall(function, params string) cueeval.ComponentRequest {
	pkg, _, _ := strings.Cut(function, ".")
	return component(fmt.Sprintf("import \"vela/%s\"\nc: %s & {$params: %s}\noutput: v: c.$returns", pkg, function, params))
}

func component(source string) cueeval.ComponentRequest {
	return cueeval.ComponentRequest{Component: cueeval.Template{Source: source}}
}

// require checks that the outcome, in words, contains want.
func require(t *testing.T, e cueeval.Evaluator, req cueeval.ComponentRequest, want string) {
	t.Helper()
	answer, err := e.Component(t.Context(), req)
	got := string(answer.Workload)
	switch limit, passed := errors.AsType[*cueeval.LimitError](err); {
	case passed:
		got = "limit: " + limit.Limit + ", " + limit.Flag
	case err != nil:
		got = "error: " + err.Error()
	case answer.Failure != nil:
		got = fmt.Sprintf("failure, retryable %t: %s", answer.Failure.Retryable, answer.Failure.Message)
	case answer.Call != nil:
		got = "needs " + answer.Call.Provider + "." + answer.Call.Function
	}
	if !strings.Contains(got, want) {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestOfflineMakesOnlyPureCalls(t *testing.T) {
	for _, tc := range []struct{ function, params, want string }{
		{"base64.#Encode", `"é?"`, `{"v":"w6k/"}`},
		{"base64.#Decode", `"w6k/"`, `{"v":"é?"}`},
		{"base64.#Decode", `"!"`, "error: calling base64.decode at c: the text is not base64"},
		{"base64.#Decode", `"/w=="`, "not UTF-8 text"},
		{"cue.#StrategyUnify", "{value: {n: *1 | int, l: [{k: 1}]}, patch: {n: 2\n// +patchKey=k\nl: [{k: 2}]}}", `{"v":{"l":[{"k":1},{"k":2}],"n":2}}`},
		{"cue.#StrategyUnify", "{value: n: 1, patch: n: 2}", "failure, retryable false: cannot patch c.$params.value: n: is 1 and cannot also be 2"},
		{"kube.#List", `resource: {apiVersion: "v1", kind: "Pod"}`, "needs kube.list"},
		{"helm.#Render", `chart: source: "web"`, "needs helm.render"},
	} {
		t.Run(tc.function, func(t *testing.T) {
			require(t, Offline(cueeval.NewInProcess()), oneCall(tc.function, tc.params), tc.want)
		})
	}
}

func TestCallsThatCannotBeMade(t *testing.T) {
	e := calling(cueeval.NewInProcess())
	require(t, e, oneCall("helm.#Render", `chart: source: "web"`), "error: calling helm.render at c: only the controller renders Helm charts")
	require(t, e, component(`c: {#do: "x", #provider: "y"}`), "error: calling y.x at c: there is no such function")
	require(t, e, component(`c: {#do: "encode", #provider: "base64"}`), "the call has no $params")
}

func manyCalls(n int) cueeval.ComponentRequest {
	return component(fmt.Sprintf(`import ("list", "vela/base64")
		c: {for i in list.Range(0, %d, 1) {"c\(i)": base64.#Encode & {$params: "\(i)"}}}
		output: n: len([for x in c if x.$returns != "" {x}])`, n))
}

func TestResultsGoToTheirPlacesInLists(t *testing.T) {
	require(t, Offline(cueeval.NewInProcess()), component(`import "vela/base64"
		c: [1, [base64.#Encode & {$params: "a"}, 2, {_hidden: base64.#Encode & {$params: "b"}}], base64.#Encode & {$params: "c"}, 3]
		output: v: [c[0], c[1][0].$returns, c[1][1], c[1][2]._hidden.$returns, c[2].$returns, c[3]]`), `{"v":[1,"YQ==",2,"Yg==","Yw==",3]}`)
}

func BenchmarkAThousandCallsInAList(b *testing.B) {
	for i := 0; b.Loop(); i++ {
		_, err := Offline(cueeval.NewInProcess()).Component(b.Context(), component(fmt.Sprintf(`import ("list", "vela/base64")
			c: [for i in list.Range(0, 1000, 1) {base64.#Encode & {$params: "%d-\(i)"}}]
			output: last: c[999].$returns`, i)))
		if err != nil {
			b.Fatal(err)
		}
	}
}

func TestTheLimitsOnCalls(t *testing.T) {
	limited := func(l Limits) cueeval.Evaluator { return WithoutIO(cueeval.NewInProcess(), Options{Limits: l}) }
	e := limited(Limits{Calls: 3, MemoryBytes: 1 << 20})
	require(t, e, manyCalls(3), `{"n":3}`)
	require(t, e, manyCalls(4), "limit: 3 calls, --max-evaluation-calls")

	withTrait := manyCalls(2)
	withTrait.Traits = []cueeval.Template{manyCalls(2).Component}
	require(t, e, withTrait, "limit: 3 calls")

	e = limited(Limits{Calls: 10, MemoryBytes: 4 * 2 * int64(len(`"MA=="`))})
	require(t, e, manyCalls(2), `{"n":2}`)
	require(t, e, manyCalls(3), "limit: 12 bytes of results, a quarter of --max-evaluation-memory")
}

func TestTheCPUBetweenCallsAddsUp(t *testing.T) {
	inner := cueeval.NewInProcess()
	e := WithoutIO(cueeval.Transport(func(ctx context.Context, req cueeval.Request) (cueeval.Answer, error) {
		answer, err := cueeval.Serve(ctx, inner, req)
		answer.Component.CPU = 4 * time.Second
		return answer, err
	}), Options{Limits: DefaultLimits})
	const two = `import "vela/base64"
		a: base64.#Encode & {$params: ""}, b: base64.#Encode & {$params: a.$returns}, output: v: b.$returns`
	require(t, e, component(two), `{"v":""}`)
	require(t, e, component(two+", c: base64.#Encode & {$params: b.$returns}"), "limit: 10s of CPU, --max-evaluation-cpu")
}

func TestOnlyAFailureAfterIOIsRetryable(t *testing.T) {
	url := serve(t, func(http.ResponseWriter, *http.Request) {})
	e := calling(cueeval.NewInProcess())
	for want, req := range map[string]cueeval.ComponentRequest{
		"retryable true":  oneCall("http.#Get", fmt.Sprintf("url: %q", url)),
		"retryable false": oneCall("base64.#Encode", `"a"`),
	} {
		req.Traits = []cueeval.Template{{Source: "patch: 1 & 2"}}
		require(t, e, req, want)
	}
}

func TestASlowEvaluationDoesNotRepeatItsCalls(t *testing.T) {
	var hits atomic.Int32
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, hits.Add(1)) })
	inner, slow, done := cueeval.NewInProcess(), true, make(chan struct{})
	defer close(done)
	e := calling(cueeval.Transport(func(ctx context.Context, req cueeval.Request) (cueeval.Answer, error) {
		if slow && len(req.Component.Results) > 0 {
			return cueeval.Answer{}, &cueeval.SlowError{Done: done}
		}
		return cueeval.Serve(ctx, inner, req)
	}))
	req := oneCall("http.#Get", fmt.Sprintf("url: %q", url))
	require(t, e, req, "the evaluation is slow")
	slow = false
	other, err := e.Component(request.WithUser(t.Context(), &user.DefaultInfo{Name: "other"}), req)
	if err != nil || !strings.Contains(string(other.Workload), `"body":"2"`) {
		t.Errorf("another identity got %s, %v; want a reply of its own", other.Workload, err)
	}
	require(t, e, req, `"body":"1"`)
	require(t, e, req, `"body":"3"`)
}

func BenchmarkIndependentCalls(b *testing.B) {
	for _, n := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if answer, err := Offline(cueeval.NewInProcess()).Component(b.Context(), manyCalls(n)); err != nil || answer.Workload == nil {
					b.Fatal(answer.Failure, err)
				}
			}
		})
	}
}
