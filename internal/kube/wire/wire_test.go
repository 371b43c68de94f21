package wire

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

func testCodecs(t *testing.T) codecs {
	t.Helper()
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, v1beta1.GroupVersion)
	scheme.AddKnownTypes(v1beta1.GroupVersion, &v1beta1.Application{})
	return newCodecs(scheme)
}

func TestAStreamIsSplitIntoEvents(t *testing.T) {
	event := func(object string) string { return `{"type":"ADDED","object":` + object + `}` }
	tricky, long := `{"a":"}{ \" \\","b":{}}`, `{"a":"`+strings.Repeat("x", 10000)+`"}`
	for name, tc := range map[string]struct {
		stream string
		want   []string
		end    error
	}{
		"one on each line":                {event("{}") + "\n" + event(tricky) + "\n", []string{"{}", tricky}, io.EOF},
		"with nothing between them":       {event(tricky) + event("{}"), []string{tricky, "{}"}, io.EOF},
		"over several lines":              {" " + event("{\n}") + "\r\n\n", []string{"{\n}"}, io.EOF},
		"longer than any buffer":          {event(long) + event("{}"), []string{long, "{}"}, io.EOF},
		"one that is cut short is no end": {event("{}") + `{"type":"ADD`, []string{"{}"}, io.ErrUnexpectedEOF},
		"a proxy's error page":            {"<html>", nil, errNoObject},
	} {
		t.Run(name, func(t *testing.T) {
			info := testCodecs(t).json.StreamSerializer
			for _, stream := range []io.Reader{strings.NewReader(tc.stream), iotest.OneByteReader(strings.NewReader(tc.stream))} {
				decoder := streaming.NewDecoder(info.NewFrameReader(io.NopCloser(stream)), info.Serializer)
				var got []string
				var err error
				for err == nil {
					var next metav1.WatchEvent
					_, _, err = decoder.Decode(nil, &next)
					if next.Type == "ADDED" {
						got = append(got, string(next.Object.Raw))
					}
				}
				if diff := cmp.Diff(tc.want, got); diff != "" || !errors.Is(err, tc.end) {
					t.Errorf("it ends with %v, want %v; the objects (-want +got):\n%s", err, tc.end, diff)
				}
			}
		})
	}
}

func TestAnAnswerReplacesItsTargetAndHasNoManagedFields(t *testing.T) {
	const answer = `{"apiVersion":"core.oam.dev/v1beta1","kind":"Application","metadata":{"labels":{"new":""},"managedFields":[{"manager":"kubectl"}],"name":"shop"}}`
	shared := map[string]string{"old": ""}
	app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Labels: shared, Finalizers: []string{"gone"}}}
	if _, _, err := testCodecs(t).json.Serializer.Decode([]byte(answer), nil, app); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(metav1.ObjectMeta{Name: "shop", Labels: map[string]string{"new": ""}}, app.ObjectMeta); diff != "" || len(shared) != 1 {
		t.Errorf("the old labels are now %v; the metadata (-want +got):\n%s", shared, diff)
	}
}

func TestAnErrorInPlaceOfARecordIsDecodedAsOne(t *testing.T) {
	decoder := testCodecs(t).json.Serializer
	for _, into := range []runtime.Object{nil, &v1beta1.Application{}} {
		got, _, err := decoder.Decode([]byte(`{"kind":"Status","apiVersion":"v1","status":"Failure","code":410}`), nil, into)
		if status, is := got.(*metav1.Status); err != nil || !is || status.Code != 410 {
			t.Errorf("into %T it gives %v, %v", into, got, err)
		}
	}
	if got, _, err := decoder.Decode([]byte(`{"apiVersion":"core.oam.dev/v1beta1","kind":"Application","spec":}`), nil, nil); err == nil {
		t.Errorf("what is not JSON gives %v", got)
	}
}
