package evalpool

import (
	"encoding/json"
	"fmt"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/definitions"
	"mizzen.dev/mizzen/internal/cue/cueeval"
)

func webservice(b *testing.B, path ...string) string {
	objects, err := definitions.Objects("default")
	if err != nil {
		b.Fatal(err)
	}
	for _, object := range objects {
		if text, _, _ := unstructured.NestedString(object.Object, path...); object.GetName() == "webservice" && text != "" {
			return text
		}
	}
	b.Fatalf("webservice has no %v", path)
	return ""
}

func BenchmarkRender(b *testing.B) {
	source := webservice(b, "spec", "schematic", "cue", "template")
	compare(b, func(e cueeval.Evaluator, i int) error {
		answer, err := e.Component(b.Context(), cueeval.ComponentRequest{Component: cueeval.Template{Source: source, Data: cueeval.Data{
			Parameter: fmt.Appendf(nil, `{"image":"web:%d","ports":[{"port":80,"expose":true}],"env":[{"name":"A","value":"b"}]}`, i),
			Context:   map[string]json.RawMessage{"name": []byte(`"web"`), "appName": []byte(`"shop"`), "namespace": []byte(`"default"`)},
		}}})
		if answer.Failure != nil {
			b.Fatal(answer.Failure.Message)
		}
		return err
	})
}

func BenchmarkHealth(b *testing.B) {
	policy, message := webservice(b, "spec", "status", "healthPolicy"), webservice(b, "spec", "status", "customStatus")
	compare(b, func(e cueeval.Evaluator, i int) error {
		output := fmt.Appendf(nil, `{"metadata":{"generation":%d},"spec":{"replicas":2},
			"status":{"observedGeneration":%[1]d,"replicas":2,"updatedReplicas":2,"readyReplicas":2}}`, i)
		answer, err := e.Status(b.Context(), cueeval.StatusRequest{
			HealthPolicy: policy, CustomStatus: message, Data: cueeval.Data{Context: map[string]json.RawMessage{"output": output}},
		})
		if err == nil && !answer.Healthy {
			b.Fatalf("got %+v", answer)
		}
		return err
	})
}

// compare reports the CPU time of this process and its children together.
func compare(b *testing.B, work func(e cueeval.Evaluator, i int) error) {
	measure := func(b *testing.B, e cueeval.Evaluator, stop func()) {
		before := cpuOf(syscall.RUSAGE_SELF) + cpuOf(syscall.RUSAGE_CHILDREN)
		for i := 0; b.Loop(); i++ {
			if err := work(e, i); err != nil {
				b.Fatal(err)
			}
		}
		stop() // A child's time is counted once it has ended.
		used := cpuOf(syscall.RUSAGE_SELF) + cpuOf(syscall.RUSAGE_CHILDREN) - before
		b.ReportMetric(float64(used)/float64(time.Millisecond)/float64(b.N), "cpu-ms/op")
	}
	b.Run("in-process", func(b *testing.B) { measure(b, cueeval.NewDirect(), func() {}) })
	b.Run("pool", func(b *testing.B) {
		p := newPool(b, nil)
		measure(b, cueeval.Transport(p.Evaluate), p.Close)
	})
}
