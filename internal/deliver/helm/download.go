package helm

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/kube/egress"
)

const schemeOCI = "oci"

// location is a chart's address, checked.
type location struct {
	url *url.URL
	// name is set for a chart in a repository, which url is then the root of.
	name string
	// version is empty for the newest.
	version string
}

func (s Source) locate() (at location, err error) {
	at.version = s.Version
	if at.version == "latest" && !strings.HasPrefix(s.Source, schemeOCI+"://") {
		at.version = ""
	}
	field, address := "chart.source", s.Source
	if !strings.Contains(s.Source, "://") {
		if s.Source == "" || s.RepoURL == "" {
			return at, errors.New("chart.source must be a URL, or a chart's name with chart.repoURL")
		}
		field, address, at.name = "chart.repoURL", s.RepoURL, s.Source
	}
	at.url, err = url.Parse(address)
	if err != nil || at.url.Host == "" || !slices.Contains([]string{"http", "https", schemeOCI}, at.url.Scheme) {
		return at, fmt.Errorf("%s must be a valid URL that starts with https://, http:// or oci://", field)
	}
	switch {
	case at.url.Scheme == schemeOCI && at.name != "":
		at.url, at.name = at.url.JoinPath(at.name), ""
	case at.url.Scheme != schemeOCI && at.name == "":
		at.version = ""
	}
	return at, nil
}

// String leaves out what may be a token.
func (l location) String() string {
	text := bare(l.url)
	if l.name != "" {
		text = l.name + " of " + text
	}
	return strings.TrimSpace(text + " " + l.version)
}

func bare(u *url.URL) string {
	return u.Scheme + "://" + u.Host + "/" + strings.TrimPrefix(u.Path, "/")
}

// download gets one chart.
type download struct {
	location
	credentials
	limits Limits
	cache  CacheOptions
	// namespace is that of the Application.
	namespace string

	shared        *downloader
	indexLifetime time.Duration
	transport     http.RoundTripper
}

// noAnswerError reports a download that has failed on the way to the server, or has taken too long.
type noAnswerError struct{ error }

func (e noAnswerError) Unwrap() error { return e.error }

// inBackground fetches with a time limit and connections of its own, since others may wait for it after its caller has left.
func inBackground[T any](ctx context.Context, d download, fetch func(download, context.Context) (T, error)) (T, error) {
	var none T
	timedOut := noAnswerError{fmt.Errorf("it did not arrive within %s", d.limits.Download)}
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), d.limits.Download, timedOut)
	defer cancel()
	transport, err := d.credentials.transport()
	if err != nil {
		return none, err
	}
	defer transport.CloseIdleConnections()
	d.transport = egress.Guard(transport)

	value, err := fetch(d, ctx)
	if err == nil {
		return value, nil
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = noAnswerError{withURL.Err} // the URL may hold a token
	}
	return none, cmp.Or(context.Cause(ctx), err)
}

func (d download) chart(ctx context.Context) (got archive, err error) {
	if d.name != "" {
		return d.fromRepository(ctx)
	}
	got.asOf = time.Now()
	if d.url.Scheme == schemeOCI {
		got.data, err = d.pull(ctx, d.url, d.version)
	} else {
		got.data, err = d.getArchive(ctx, d.url)
	}
	return got, err
}

// getArchive deals with Content-Encoding itself. Some servers mean by it the archive's own compression, which net/http would undo.
func (d download) getArchive(ctx context.Context, address *url.URL) (data []byte, err error) {
	header := http.Header{"Accept": {"application/gzip,application/octet-stream"}, "Accept-Encoding": {"gzip"}}
	err = d.get(ctx, address, header, func(response *http.Response) error {
		data, err = d.limits.archive().read(response.Body)
		if err == nil && strings.EqualFold(response.Header.Get("Content-Encoding"), "gzip") {
			data, err = d.limits.archive().read(withoutOuterGzip(data))
		}
		return err
	})
	return data, err
}

// withoutOuterGzip undoes one layer of gzip if there are two.
func withoutOuterGzip(data []byte) io.Reader {
	const magic = "\x1f\x8b"
	if outer, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		inner := bufio.NewReader(outer)
		if start, _ := inner.Peek(len(magic)); string(start) == magic {
			return inner
		}
	}
	return bytes.NewReader(data)
}

// get has a successful response read, in one of the slots for transfers.
func (d download) get(ctx context.Context, address *url.URL, header http.Header, read func(*http.Response) error) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	req.Header = header
	release, err := d.shared.awaitSlot(ctx, d.namespace, address.Host)
	if err != nil {
		return err
	}
	defer release()
	response, err := (&http.Client{Transport: authorizing{d.credentials, d.url, d.transport}}).Do(req)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %d %s", bare(address), response.StatusCode, http.StatusText(response.StatusCode))
	}
	return read(response)
}

const flagDecompressed = "--max-decompressed-bytes"

// sizeLimit caps what is read, and names its flag.
type sizeLimit struct {
	bytes      int64
	what, flag string
}

func (l Limits) archive() sizeLimit {
	return sizeLimit{l.ArchiveBytes, "a chart's archive", "--max-http-reply-bytes"}
}

func (l sizeLimit) read(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, l.bytes+1))
	if int64(len(data)) > l.bytes {
		return nil, l.exceeded()
	}
	return data, err
}

func (l sizeLimit) exceeded() error {
	return &cueeval.LimitError{Limit: fmt.Sprintf("%d bytes in %s", l.bytes, l.what), Flag: l.flag}
}
