package helm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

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
	limits    Limits
	transport http.RoundTripper
}

func (d download) archive(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, d.limits.Download, fmt.Errorf("it did not arrive within %s", d.limits.Download))
	defer cancel()
	transport, err := d.credentials.transport()
	if err != nil {
		return nil, err
	}
	defer transport.CloseIdleConnections()
	d.transport = egress.Guard(transport)

	var archive []byte
	switch {
	case d.url.Scheme == schemeOCI:
		archive, err = d.pull(ctx, d.url, d.version)
	case d.name == "":
		archive, err = d.get(ctx, d.url, d.limits.archive())
	default:
		archive, err = d.fromRepository(ctx)
	}
	if cause := context.Cause(ctx); err != nil && cause != nil {
		err = cause
	} else if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return archive, err
}

func (d download) fromRepository(ctx context.Context) ([]byte, error) {
	root := d.url.JoinPath("/")
	index, err := d.get(ctx, root.JoinPath("index.yaml"), sizeLimit{d.limits.DecompressedBytes, "a repository's index", flagDecompressed})
	if err != nil {
		return nil, err
	}
	entry, err := findEntry(index, d.name, d.version)
	if err != nil {
		return nil, err
	}
	address, err := root.Parse(entry.URLs[0])
	if err != nil {
		return nil, errors.New("the index gives no valid URL for it")
	}
	if address.Scheme == schemeOCI {
		return d.pull(ctx, address, entry.Version)
	}
	if address.Host == root.Host && address.RawQuery == "" {
		address.RawQuery = root.RawQuery
	}
	archive, err := d.get(ctx, address, d.limits.archive())
	digest := strings.TrimPrefix(entry.Digest, "sha256:")
	if err == nil && len(digest) == 2*sha256.Size && !strings.EqualFold(digest, fmt.Sprintf("%x", sha256.Sum256(archive))) {
		return nil, fmt.Errorf("%s does not have the digest that the index gives", bare(address))
	}
	return archive, err
}

func (d download) get(ctx context.Context, address *url.URL, limit sizeLimit) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Transport: authorizing{d.credentials, d.url, d.transport}}).Do(req)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %d %s", bare(address), response.StatusCode, http.StatusText(response.StatusCode))
	}
	return limit.read(response.Body)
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
		return nil, &cueeval.LimitError{Limit: fmt.Sprintf("%d bytes in %s", l.bytes, l.what), Flag: l.flag}
	}
	return data, err
}
