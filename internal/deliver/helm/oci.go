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
	if described.Size > manifestBytes {
		return nil, errors.New("its manifest is too large to be a chart's")
	}
	encoded, err := content.FetchAll(ctx, repository, described)
	if err != nil {
		return nil, err
	}
	var manifest ocispec.Manifest
	if err := json.Unmarshal(encoded, &manifest); err != nil {
		return nil, fmt.Errorf("reading its manifest: %w", err)
	}
	i := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool { return slices.Contains(chartLayers, layer.MediaType) })
	if i < 0 {
		return nil, errors.New("it is not a Helm chart")
	}
	blob, err := repository.Fetch(ctx, manifest.Layers[i])
	if err != nil {
		return nil, err
	}
	defer blob.Close()
	verifying := content.NewVerifyReader(blob, manifest.Layers[i])
	archive, err := d.limits.archive().read(verifying)
	if err != nil {
		return nil, err
	}
	return archive, verifying.Verify()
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
	var versions []string
	err := repository.Tags(ctx, "", func(tags []string) error {
		for _, tag := range tags {
			versions = append(versions, strings.ReplaceAll(tag, "_", "+"))
		}
		if len(versions) > mostTags {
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
	i, err := choose(versions, version)
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	return repository.Resolve(ctx, tagOf(versions[i]))
}

// tagOf spells a version as Helm pushes it, since a tag cannot hold a plus.
func tagOf(version string) string { return strings.ReplaceAll(version, "+", "_") }
