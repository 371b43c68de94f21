// Package wire reads the API server's JSON in fewer passes than client-go, which scans a watch event ten times.
// Most of the controller's CPU would otherwise go to reading back what it has written.
package wire

import (
	"bufio"
	"errors"
	"io"
	"unicode"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ForEvents returns a JSON stream serializer that splits watch events without decoding their objects.
func ForEvents(usual *runtime.StreamSerializerInfo) *runtime.StreamSerializerInfo {
	events := *usual
	events.Serializer, events.Framer = eventDecoder{usual.Serializer}, framer{usual.Framer}
	return &events
}

// eventDecoder splits a watch event into its type and its object. Whoever decodes the object checks that it is JSON.
type eventDecoder struct{ runtime.Serializer }

func (d eventDecoder) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	event, isEvent := into.(*metav1.WatchEvent)
	if !isEvent {
		return d.Serializer.Decode(data, defaults, into)
	}
	event.Type, event.Object.Raw = gjson.GetBytes(data, "type").Str, []byte(gjson.GetBytes(data, "object").Raw)
	return event, nil, nil
}

// framer finds the end of each event by counting braces.
type framer struct{ runtime.Framer }

func (framer) NewFrameReader(stream io.ReadCloser) io.ReadCloser {
	return &frameReader{Closer: stream, stream: bufio.NewReader(stream)}
}

var errNoObject = errors.New("a watch has sent something other than a JSON object")

type frameReader struct {
	io.Closer
	stream *bufio.Reader
	// depth counts the open braces of the current event.
	depth             int
	inText, isEscaped bool
}

// Read returns one event, or io.ErrShortBuffer with as much of it as fits.
func (r *frameReader) Read(into []byte) (n int, err error) {
	for n < len(into) {
		if _, err := r.stream.Peek(1); errors.Is(err, io.EOF) && r.depth > 0 {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, err
		}
		// Neither call can fail for what is buffered.
		arrived, _ := r.stream.Peek(min(r.stream.Buffered(), len(into)-n))
		used, hasEnded, err := r.scan(arrived)
		n += copy(into[n:], arrived[:used])
		_, _ = r.stream.Discard(used)
		if hasEnded || err != nil {
			return n, err
		}
	}
	return n, io.ErrShortBuffer
}

// scan returns how much of data belongs to the current event.
func (r *frameReader) scan(data []byte) (used int, hasEnded bool, err error) {
	for i, c := range data {
		switch {
		case r.isEscaped:
			r.isEscaped = false
		case r.inText:
			r.inText, r.isEscaped = c != '"', c == '\\'
		case c == '{':
			r.depth++
		case r.depth == 0 && !unicode.IsSpace(rune(c)):
			return 0, false, errNoObject
		case c == '"':
			r.inText = true
		case c == '}':
			r.depth--
			if r.depth == 0 {
				return i + 1, true, nil
			}
		}
	}
	return len(data), false, nil
}
