package helm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

const (
	manifestBytes = 1 << 20
	mostTags      = 100_000
	// mostManifests bounds those that are read in search of the chart in an image index.
	mostManifests = 64
)

// chartLayers are the media types of a chart's archive; the second is that of early Helm 3.
var chartLayers = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

// pull speaks to the registry itself, because Helm's client can be neither cancelled nor capped.
func (d download) pull(ctx context.Context, address *url.URL, version string) ([]byte, error) {
	repository, err := remote.NewRepository(address.Host + "/" + strings.TrimPrefix(address.Path, "/"))
	if err != nil {
		return nil, err
	}
	client := &auth.Client{Client: &http.Client{Transport: d.transport}, Cache: auth.NewCache()}
	if address.Host == d.url.Host {
		client.Credential = auth.StaticCredential(address.Host, auth.Credential{Username: d.Username, Password: d.Password})
	}
	repository.Client, repository.PlainHTTP = client, d.PlainHTTP

	release, err := d.shared.awaitSlot(ctx, d.namespace, address.Host)
	if err != nil {
		return nil, err
	}
	defer release()
	archive, err := d.pullFrom(ctx, repository, version)
	if refusal, ok := errors.AsType[*errcode.ErrorResponse](err); ok { // its text has the URL's query, and the server's own words
		err = fmt.Errorf("%s answered %d %s", bare(refusal.URL), refusal.StatusCode, http.StatusText(refusal.StatusCode))
	}
	return archive, err
}

func (d download) pullFrom(ctx context.Context, repository *remote.Repository, version string) ([]byte, error) {
	described, err := resolve(ctx, repository, version)
	if err != nil {
		return nil, err
	}
	layer, err := findChartLayer(ctx, repository, described)
	if err != nil {
		return nil, err
	}
	blob, err := repository.Fetch(ctx, layer)
	if err != nil {
		return nil, err
	}
	defer blob.Close()
	verifying := content.NewVerifyReader(blob, layer)
	archive, err := d.limits.archive().read(verifying)
	if err != nil {
		return nil, err
	}
	return archive, verifying.Verify()
}

// findChartLayer looks in a manifest, or in those of an image index, which may also list images and signatures.
// Helm reads them all, and takes the last chart that it comes to.
func findChartLayer(ctx context.Context, repository *remote.Repository, root ocispec.Descriptor) (ocispec.Descriptor, error) {
	unread := []ocispec.Descriptor{root}
	for count := 0; len(unread) > 0; count++ {
		next := unread[len(unread)-1]
		switch {
		case count == mostManifests:
			return root, fmt.Errorf("none of the first %d manifests of its image index is a Helm chart's", mostManifests)
		case next.Size > manifestBytes:
			return root, errors.New("its manifest is too large to be a chart's")
		}
		encoded, err := content.FetchAll(ctx, repository.Manifests(), next)
		if err != nil {
			return root, err
		}
		var manifest struct{ Layers, Manifests []ocispec.Descriptor }
		if err := json.Unmarshal(encoded, &manifest); err != nil {
			return root, fmt.Errorf("reading its manifest: %w", err)
		}
		if i := slices.IndexFunc(manifest.Layers, isChartLayer); i >= 0 {
			return manifest.Layers[i], nil
		}
		unread = append(unread[:len(unread)-1], manifest.Manifests...)
	}
	return root, errors.New("it is not a Helm chart")
}

func isChartLayer(layer ocispec.Descriptor) bool {
	return slices.Contains(chartLayers, layer.MediaType)
}

// resolve takes a tag or digest in the address first, then the version as a tag, and then as a range.
func resolve(ctx context.Context, repository *remote.Repository, version string) (ocispec.Descriptor, error) {
	if pinned := repository.Reference.Reference; pinned != "" {
		return repository.Resolve(ctx, pinned)
	}
	if version != "" {
		described, err := repository.Resolve(ctx, tagOf(version))
		if isExact(version) || !errors.Is(err, errdef.ErrNotFound) && !errors.Is(err, errdef.ErrInvalidReference) {
			return described, err
		}
	}
	var tags []string
	err := repository.Tags(ctx, "", func(page []string) error {
		tags = append(tags, page...)
		if len(tags) > mostTags {
			return fmt.Errorf("it has more than %d tags", mostTags)
		}
		return nil
	})
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	if version == "latest" {
		version = ""
	}
	versions := versionsAmong(tags)
	i, err := choose(versions, version)
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	return repository.Resolve(ctx, tagOf(versions[i]))
}

// versionsAmong returns the tags that are full semantic versions, as Helm does, so that a date such as 20240101 is not the newest.
// Tags such as v1.2.3 count only if there is no other version. Helm would then find nothing.
func versionsAmong(tags []string) []string {
	var plain, prefixed []string
	for _, tag := range tags {
		version := strings.ReplaceAll(tag, "_", "+")
		switch {
		case !isExact(version):
		case strings.HasPrefix(version, "v"):
			prefixed = append(prefixed, version)
		default:
			plain = append(plain, version)
		}
	}
	if len(plain) == 0 {
		return prefixed
	}
	return plain
}

// tagOf spells a version as Helm pushes it, since a tag cannot hold a plus.
func tagOf(version string) string { return strings.ReplaceAll(version, "+", "_") }
