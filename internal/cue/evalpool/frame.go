package evalpool

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/fxamacker/cbor/v2"

	"mizzen.dev/mizzen/internal/cue/cueeval"
)

// A frame is a header and a body. The header holds the body's length, and a byte that is 1 in the reply of a child whose heap
// has grown too large for it to be reused. The body is CBOR, which follows the JSON tags but copies sources and objects without
// scanning them.
const (
	headerBytes = 9
	grownAt     = 8
)

// reply is what a child makes of a request.
type reply struct {
	Answer cueeval.Answer `json:"answer"`
	Error  string         `json:"error,omitempty"`
}

var (
	// Maps are sorted so that equal requests give equal frames.
	encoding = must(cbor.EncOptions{Sort: cbor.SortBytewiseLexical}.UserBufferEncMode())
	decoding = must(cbor.DecOptions{
		UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32, MaxNestedLevels: math.MaxUint16,
	}.DecMode())
)

func must[T any](mode T, err error) T {
	if err != nil {
		panic(err)
	}
	return mode
}

func encodeFrame[Body cueeval.Request | reply](body Body) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, headerBytes, 4<<10))
	if err := encoding.MarshalToBuffer(body, buffer); err != nil {
		return nil, fmt.Errorf("encoding a message for or from an evaluator: %w", err)
	}
	frame := buffer.Bytes()
	binary.BigEndian.PutUint64(frame, uint64(len(frame)-headerBytes))
	return frame, nil
}

func bodyLength(header []byte) uint64 { return binary.BigEndian.Uint64(header) }

func decodeAnswer(body []byte) (cueeval.Answer, error) {
	var r reply
	if err := decoding.Unmarshal(body, &r); err != nil {
		return cueeval.Answer{}, fmt.Errorf("decoding an evaluator's reply: %w", err)
	}
	if r.Error != "" {
		return cueeval.Answer{}, errors.New(r.Error)
	}
	return r.Answer, nil
}
