package chaos_test

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/store/codec"
	"mizzen.dev/mizzen/test/testenv"
)

// The caps on each limit's test. The memory is the chart's limit, less a tenth for the binary and the kernel.
const (
	memoryCapMiB = 920
	timeCap      = 10 * time.Minute
)

// limit says how to build an input of a given size. make chaos tries the flag's default, and make test a small value.
type limit struct {
	flag             string
	small, byDefault int
	build            func(s *scene, n int) v1beta1.ApplicationSpec
	// others are flags that keep another limit from being met first.
	others []string
}

const oneConfigMap = `output: {apiVersion: "v1", kind: "ConfigMap"}` + "\nparameter: {...}\n"

var limits = []limit{
	{flag: "--max-components", small: 3, byDefault: 1000, build: func(_ *scene, n int) (spec v1beta1.ApplicationSpec) {
		for i := range n {
			spec.Components = append(spec.Components, note(fmt.Sprint("note-", i), 1))
		}
		return spec
	}},
	{flag: "--max-steps", small: 3, byDefault: 2000, build: func(_ *scene, n int) v1beta1.ApplicationSpec {
		spec, steps := specOf(note("note", 1)), "{name: all, type: deploy, properties: {policies: []}}"
		for i := range n - 1 {
			steps += fmt.Sprintf(", {name: say-%d, type: print-message-in-status, properties: {message: hello}}", i)
		}
		spec.Workflow = parse[*v1beta1.ApplicationWorkflow]("{mode: {steps: DAG}, steps: [%s]}", steps)
		return spec
	}},
	{flag: "--max-rendered-objects", small: 3, byDefault: 10000, build: func(s *scene, n int) (spec v1beta1.ApplicationSpec) {
		many := s.define(`import "list"` + "\n" + oneConfigMap +
			`outputs: {for i in list.Range(1, parameter.n, 1) {"o\(i)": {apiVersion: "v1", kind: "ConfigMap", metadata: name: "\(context.name)-\(i)"}}}`)
		for ; n > 0; n -= 100 {
			spec.Components = append(spec.Components, component(fmt.Sprint("many", len(spec.Components)), many, `{"n": %d}`, min(n, 100)))
		}
		return spec
	}},
	{flag: "--max-rendered-bytes", small: 5000, byDefault: 64 << 20, others: []string{"--max-decompressed-bytes=65Mi"},
		build: padded(func(entries []v1beta1.ManagedResource) (size int) {
			for _, entry := range entries {
				size += len(entry.Raw.Raw)
			}
			return size
		})},
	{flag: "--max-decompressed-bytes", small: 50000, byDefault: 64 << 20, build: padded(func(entries []v1beta1.ManagedResource) int {
		text, _ := json.Marshal(entries) // they were read from JSON
		return len(text)
	})},
	{flag: "--max-property-depth", small: 5, byDefault: 256, build: func(s *scene, n int) v1beta1.ApplicationSpec {
		return specOf(component("deep", s.define(oneConfigMap), "%s", strings.Repeat(`{"a": `, n)+"1"+strings.Repeat("}", n)))
	}},
	{flag: "--max-template-bytes", small: 20000, byDefault: 1 << 20, build: func(s *scene, n int) v1beta1.ApplicationSpec {
		return specOf(component("long", s.define(oneConfigMap+strings.Repeat("/", n-len(oneConfigMap))), `{}`))
	}},
	{flag: "--max-evaluation-calls", small: 5, byDefault: 1000, build: func(s *scene, n int) v1beta1.ApplicationSpec {
		return specOf(component("calls", s.define(`import ("list", "vela/base64")`+"\n"+oneConfigMap+
			`calls: [for i in list.Range(0, parameter.n, 1) {base64.#Encode & {$params: "\(i)"}}]`), `{"n": %d}`, n))
	}},
	{flag: "--max-http-reply-bytes", small: 2048, byDefault: 16 << 20, build: func(s *scene, n int) v1beta1.ApplicationSpec {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("x", n)) }))
		s.Cleanup(server.Close)
		return specOf(component("reply", s.define(`import "vela/http"`+"\n"+oneConfigMap+
			`get: http.#Get & {$params: url: parameter.url}`+"\n"+`output: data: size: "\(len(get.$returns.body))"`), `{url: %q}`, server.URL))
	}},
}

// define returns the name of a new ComponentDefinition.
func (s *scene) define(template string) string {
	s.Helper()
	definition := &v1beta1.ComponentDefinition{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, GenerateName: "type-"}}
	definition.Spec.Workload.Type = "autodetects.core.oam.dev"
	definition.Spec.Schematic = &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: template}}
	s.must(env.Client.Create(s.Context(), definition))
	return definition.Name
}

// padded measures the tracker of a trial without padding, and pads its objects to the size that is wanted.
// Each object carries the spec's hash, whose length varies. So the spec stays the trial's, and an annotation gives the padding.
func padded(measure func([]v1beta1.ManagedResource) int) func(*scene, int) v1beta1.ApplicationSpec {
	return func(s *scene, n int) (spec v1beta1.ApplicationSpec) {
		definition := s.define(`import ("strconv", "strings")` + "\n" + oneConfigMap +
			`output: data: pad: strings.Repeat("x", div(strconv.Atoi(context.appAnnotations.padding)+parameter.position, parameter.count))`)
		count := n/900_000 + 1
		for i := range count {
			spec.Components = append(spec.Components, component(fmt.Sprint("pad", i), definition, `{position: %d, count: %d}`, i, count))
		}
		padBy := func(bytes int) { s.annotations = map[string]string{"padding": fmt.Sprintf("%09d", bytes)} } // the objects inherit it
		padBy(0)
		s.release("shop", spec)
		trackers := &v1beta1.ResourceTrackerList{}
		s.must(env.Client.List(s.Context(), trackers, client.MatchingLabels{oam.LabelAppName: "shop", oam.LabelAppNamespace: s.namespace}))
		entries, err := codec.Decode[[]v1beta1.ManagedResource](trackers.Items[0].Spec.Compression, int64(n))
		s.must(err)
		s.remove("shop")
		env.WaitGone(s, s.app("shop"))
		padBy(n - measure(entries))
		return spec
	}
}

// It is not parallel, and has no observer or proxy, which would keep every version of these large objects.
func TestEachLimitAdmitsNAndRefusesOneMore(t *testing.T) {
	for _, l := range limits {
		t.Run(l.flag, func(t *testing.T) {
			n := sized(l.small, l.byDefault)
			st := newStage(t, append(sized([]string{fmt.Sprint(l.flag, "=", n)}, nil), l.others...)...)
			st.access = env.Config
			s := &scene{T: t, stage: st, namespace: env.Namespace(t)}
			s.start()
			began, peak := time.Now(), s.watchMemory()

			s.submit("shop", l.build(s, n+1))
			status := s.waitLong("the run to end", hasEnded).Status
			if message := status.Conditions.Get(v1beta1.ConditionReady).Message; status.Phase == v1beta1.PhaseRunning || !strings.Contains(message, l.flag) {
				t.Fatalf("with %d the phase is %s, and the message %q", n+1, status.Phase, message)
			}
			if run := status.Workflow; run != nil && len(run.Steps) > 0 && run.Steps[0].Reason == v1beta1.StepReasonFailedAfterRetries {
				t.Fatal("it was retried")
			}
			if applied := s.countDelivered(); applied > 0 {
				t.Fatalf("%d objects were applied past the limit", applied)
			}
			s.removeLarge()

			s.submit("shop", l.build(s, n))
			if status := s.waitLong("the run to end", hasEnded).Status; !isReady(status) || s.countDelivered() == 0 {
				t.Fatalf("with %d the phase is %s: %+v", n, status.Phase, status.Conditions)
			}
			s.removeLarge()

			t.Logf("%d: %.0f s, %.0f MiB", n, time.Since(began).Seconds(), peak())
			if peak() == 0 || peak() > memoryCapMiB {
				t.Errorf("the memory is not measured, or is over the cap of %d MiB", memoryCapMiB)
			}
		})
	}
}

// Random text hardly compresses. By its size, the tracker is refused by etcd, by its client, or by the API server.
func TestATrackerThatEtcdCannotHoldFailsTheRunAtOnce(t *testing.T) {
	s := newScene(t)
	definition := s.define(`import "vela/http"` + "\n" + oneConfigMap + `get: http.#Get & {$params: url: parameter.url}` + "\n" + `output: data: noise: get.$returns.body`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, base64.StdEncoding.EncodeToString(noise(675_000)))
	}))
	t.Cleanup(server.Close)
	for count, refusal := range map[int]string{2: "request is too large", 3: "larger than max", 4: "entity too large"} {
		var spec v1beta1.ApplicationSpec
		for i := range count {
			spec.Components = append(spec.Components, component(fmt.Sprint("noise", i), definition, `{url: %q}`, server.URL))
		}
		s.submit("shop", spec)
		s.waitStatus("shop", "failed at once with "+refusal, func(status v1beta1.ApplicationStatus) bool {
			return status.Phase == v1beta1.PhaseWorkflowFailed && status.Workflow.Steps[0].Reason == v1beta1.StepReasonRendering &&
				strings.Contains(status.Workflow.Steps[0].Message, refusal)
		})
		s.remove("shop")
		s.waitRemoved("shop")
	}
}

func noise(size int) []byte {
	bytes := make([]byte, size)
	_, _ = rand.Read(bytes) // it never fails
	return bytes
}

func hasEnded(app *v1beta1.Application) bool {
	ready := app.Status.Conditions.Get(v1beta1.ConditionReady)
	// A new definition may reach the manager's cache after the Application.
	return isReady(app.Status) || ready.Reason == v1beta1.ReasonWorkflowFailed ||
		ready.Reason == v1beta1.ReasonReconcileError && !strings.Contains(ready.Message, "not found")
}

// waitLong passes an empty Application once it has gone.
func (s *scene) waitLong(what string, holds func(*v1beta1.Application) bool) (app *v1beta1.Application) {
	s.Helper()
	testenv.EventuallyWithin(s, sized(testenv.Timeout, timeCap), what, func() error {
		app = &v1beta1.Application{}
		s.must(client.IgnoreNotFound(env.Client.Get(s.Context(), client.ObjectKeyFromObject(s.app("shop")), app)))
		if !s.manager.Running() {
			s.Fatal("the manager has died")
		}
		if !holds(app) {
			return fmt.Errorf("it has %+v", app.Status.Conditions)
		}
		return nil
	})
	return app
}

func (s *scene) removeLarge() {
	s.Helper()
	s.remove("shop")
	s.waitLong("it to go", func(app *v1beta1.Application) bool { return app.Name == "" })
	if left := s.countDelivered(); left > 0 {
		s.Fatalf("%d objects are left", left)
	}
}

func (s *scene) countDelivered() int {
	s.Helper()
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMapList"))
	s.must(env.Client.List(s.Context(), list, client.InNamespace(s.namespace), client.HasLabels{oam.LabelComponent}))
	return len(list.Items)
}

// watchMemory returns a function that ends the watching, and gives the peak of the manager with its evaluators.
func (s *scene) watchMemory() func() float64 {
	ctx, stop := context.WithCancel(s.Context())
	peak, ended := 0.0, make(chan struct{})
	go func() {
		defer close(ended)
		for tick := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-tick {
			peak = max(peak, managerMiB(s)+evaluatorsMiB(s))
		}
	}()
	return func() float64 {
		stop()
		<-ended
		return peak
	}
}
