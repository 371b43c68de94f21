package codec_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/store/codec"
)

func TestTheLimitIsExact(t *testing.T) {
	text := strings.Repeat("a", 998) // 1,000 bytes as JSON
	for _, with := range []v1beta1.Codec{v1beta1.CodecGzip, v1beta1.CodecZstd} {
		packed, err := codec.Encode(text, with, 1000)
		if err != nil || packed.Type != with {
			t.Fatalf("%s: Encode gave %+v, %v", with, packed, err)
		}
		if got, err := codec.Decode[string](packed, 1000); err != nil || got != text {
			t.Errorf("%s: Decode at the limit gave %d bytes, %v", with, len(got), err)
		}
		_, decodeErr := codec.Decode[string](packed, 999)
		_, encodeErr := codec.Encode(text, with, 999)
		for _, err := range []error{decodeErr, encodeErr} {
			if _, is := errors.AsType[*codec.TooLargeError](err); !is {
				t.Errorf("%s: past the limit, got %v", with, err)
			}
		}
	}
}

func TestOnlyWhatEtcdWouldRefuseIsCompressedUnasked(t *testing.T) {
	for size, want := range map[int]v1beta1.Codec{1000: v1beta1.CodecNone, 2 << 20: v1beta1.CodecZstd} {
		if got, err := codec.Encode(strings.Repeat("a", size), v1beta1.CodecNone, 64<<20); err != nil || got.Type != want {
			t.Errorf("%d bytes: got codec %q, %v; want %q", size, got.Type, err, want)
		}
	}
}

func TestCopiesThatLieFarApartAreStoredOnce(t *testing.T) {
	noise := make([]byte, 300_000)
	if _, err := rand.NewChaCha8([32]byte{}).Read(noise); err != nil {
		t.Fatal(err)
	}
	copies := slices.Repeat([][]byte{noise}, 20)
	for _, with := range []v1beta1.Codec{v1beta1.CodecNone, v1beta1.CodecGzip, v1beta1.CodecZstd} {
		packed, err := codec.Encode(copies, with, 64<<20)
		if err != nil || len(packed.Data) > 2*len(noise) {
			t.Fatalf("%q: %d bytes, %v", with, len(packed.Data), err)
		}
		if got, err := codec.Decode[[][]byte](packed, 64<<20); err != nil || !slices.EqualFunc(got, copies, bytes.Equal) {
			t.Errorf("%q: Decode gave something else, %v", with, err)
		}
	}
}

func TestDamagedDataIsAnError(t *testing.T) {
	for cause, damaged := range map[string]v1beta1.Compression{
		"base64":                {Type: v1beta1.CodecZstd, Data: "?"},
		"neither gzip nor zstd": {Type: "lz4", Data: "AAAA"},
		"spec.compression":      {Type: v1beta1.CodecGzip, Data: "AAAA"},
	} {
		if _, err := codec.Decode[string](damaged, 1000); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v: got %v, want it to mention %q", damaged, err, cause)
		}
	}
}
