package helm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// root is the URL of a chart's repository, with a slash at its end.
func (l location) root() *url.URL { return l.url.JoinPath("/") }

// fromRepository looks the chart up in the index that the repository's charts share. An index from before this download is fetched
// again if there is a sign that the chart has been published since: it does not lead to the archive that it describes, or a chart
// that it has served already is now asked for by a range.
func (d download) fromRepository(ctx context.Context) (archive, error) {
	began := time.Now()
	for since := began.Add(-d.indexLifetime); ; since = began {
		listing, err := d.shared.index(ctx, d, since)
		if err != nil {
			return archive{}, err
		}
		isEarlier := listing.asOf.Before(began)
		_, hasServed := listing.served.Load(d.name)
		if isEarlier && hasServed && !isExact(d.version) {
			continue
		}
		got, err := d.listedIn(ctx, listing)
		isAsListed := err == nil && !got.staleDigest
		if isAsListed || !isEarlier || ctx.Err() != nil {
			return got, err
		}
	}
}

func (d download) listedIn(ctx context.Context, listing index) (got archive, err error) {
	got.asOf = listing.asOf
	entry, err := listing.find(d.name, d.version)
	if err != nil {
		return got, err
	}
	listing.served.Store(d.name, true)
	root := d.root()
	address, err := root.Parse(entry.url)
	if err != nil {
		return got, errors.New("the index gives no valid URL for it")
	}
	if address.Scheme == schemeOCI {
		got.data, err = d.pull(ctx, address, entry.version)
		return got, err
	}
	if address.Host == root.Host && address.RawQuery == "" {
		address.RawQuery = root.RawQuery
	}
	got.data, err = d.getArchive(ctx, address)
	// Helm does not check the digest, so repositories that replace an archive and not its entry go unnoticed.
	listed := strings.TrimPrefix(entry.digest, "sha256:")
	got.staleDigest = len(listed) == 2*sha256.Size && !strings.EqualFold(listed, fmt.Sprintf("%x", sha256.Sum256(got.data)))
	return got, err
}

func (d download) index(ctx context.Context) (listing index, err error) {
	asked := time.Now()
	err = d.get(ctx, d.root().JoinPath("index.yaml"), http.Header{}, func(response *http.Response) error {
		listing, err = readIndex(response.Body, sizeLimit{d.limits.DecompressedBytes, "a repository's index", flagDecompressed})
		return err
	})
	listing.asOf = asked
	return listing, err
}
