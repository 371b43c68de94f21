// Package codec reads and writes the compressed form of revisions and trackers.
package codec

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// maxPlainBytes keeps a record clear of etcd's default request limit of 1.5 MiB.
const maxPlainBytes = 1 << 20

// TooLargeError reports data past the limit on decompressed size.
type TooLargeError struct{ Limit int64 }

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("the data is over the limit of %d bytes when decompressed (--max-decompressed-bytes)", e.Limit)
}

var (
	zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithLowerEncoderMem(true))
	})
	zstdDecoders sync.Pool
	buffers      = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

// Encode compresses the JSON of value. It returns the zero Compression when the value is to be stored
// plain: none was asked for, and the value is small enough for etcd. It never writes what Decode would refuse.
func Encode[T any](value T, codec v1beta1.Codec, limit int64) (v1beta1.Compression, error) {
	plain, err := json.Marshal(value)
	if err != nil {
		return v1beta1.Compression{}, err
	}
	if codec == v1beta1.CodecNone {
		if len(plain) <= maxPlainBytes {
			return v1beta1.Compression{}, nil
		}
		codec = v1beta1.CodecZstd
	}
	if int64(len(plain)) > limit {
		return v1beta1.Compression{}, &TooLargeError{Limit: limit}
	}
	packed, err := compress(plain, codec)
	if err == nil && base64.StdEncoding.EncodedLen(len(packed)) > maxPlainBytes {
		codec = v1beta1.CodecZstd
		packed, err = compressCopies(plain)
	}
	if err != nil {
		return v1beta1.Compression{}, err
	}
	return v1beta1.Compression{Type: codec, Data: base64.StdEncoding.EncodeToString(packed)}, nil
}

// Decode is the reverse of Encode. It stops reading at limit bytes.
func Decode[T any](compression v1beta1.Compression, limit int64) (T, error) {
	var value T
	err := unpack(compression, limit, func(plain []byte) error { return json.Unmarshal(plain, &value) })
	return value, err
}

// unpack gives the JSON to read, which must not keep it.
func unpack(compression v1beta1.Compression, limit int64, read func(plain []byte) error) error {
	packed, err := base64.StdEncoding.DecodeString(compression.Data)
	if err != nil {
		return fmt.Errorf("spec.compression.data is not base64: %w", err)
	}
	plain := buffers.Get().(*bytes.Buffer)
	plain.Reset()
	err = decompress(plain, packed, compression.Type, limit)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the data is cut short") // io.ErrUnexpectedEOF would look like a broken connection, which is transient
	}
	if err == nil {
		err = read(plain.Bytes())
	}
	if plain.Cap() <= maxPlainBytes {
		buffers.Put(plain)
	}
	if err != nil {
		return fmt.Errorf("reading spec.compression: %w", err)
	}
	return nil
}

func compress(plain []byte, codec v1beta1.Codec) ([]byte, error) {
	switch codec {
	case v1beta1.CodecZstd:
		encoder, err := zstdEncoder()
		if err != nil {
			return nil, err
		}
		return encoder.EncodeAll(plain, nil), nil
	case v1beta1.CodecGzip:
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, err := writer.Write(plain)
		err = errors.Join(err, writer.Close())
		return packed.Bytes(), err
	default:
		return nil, unknownCodec(codec)
	}
}

// compressCopies finds repeats that lie far apart, as one manifest for many clusters does. The quick codecs miss them.
func compressCopies(plain []byte) ([]byte, error) {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return encoder.EncodeAll(plain, nil), nil
}

func decompress(into *bytes.Buffer, packed []byte, codec v1beta1.Codec, limit int64) error {
	switch codec {
	case v1beta1.CodecZstd:
		decoder, pooled := zstdDecoders.Get().(*zstd.Decoder)
		if !pooled {
			var err error
			decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(64<<20))
			if err != nil {
				return err
			}
		}
		defer zstdDecoders.Put(decoder)
		// A bytes.Buffer would be decoded whole, before the limit could apply.
		if err := decoder.Reset(bytes.NewReader(packed)); err != nil {
			return err
		}
		return readUpTo(into, decoder, limit)
	case v1beta1.CodecGzip:
		reader, err := gzip.NewReader(bytes.NewReader(packed))
		if err != nil {
			return err
		}
		return readUpTo(into, reader, limit)
	default:
		return unknownCodec(codec)
	}
}

func readUpTo(into *bytes.Buffer, reader io.Reader, limit int64) error {
	read, err := into.ReadFrom(io.LimitReader(reader, limit+1))
	if read > limit {
		return &TooLargeError{Limit: limit}
	}
	return err
}

func unknownCodec(codec v1beta1.Codec) error {
	return fmt.Errorf("compression type %q is neither gzip nor zstd", codec)
}
