package helm

import (
	"testing"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/test/fakenet"
	"mizzen.dev/mizzen/test/testenv"
)

func TestNoChartComesFromAMetadataAddress(t *testing.T) {
	ctx, server := fakenet.AsMetadata(t)
	for name, source := range map[string]Source{
		"a repository": {Source: "shop", RepoURL: "http://" + server},
		"an archive":   {Source: "https://" + server + "/shop-1.0.0.tgz"},
		"a registry":   {Source: "oci://" + server + "/charts/shop", Version: "1.0.0"},
	} {
		location, err := source.locate()
		testenv.Must(t, err)
		shared := &downloader{}
		_, err = cueeval.Await(ctx, func() (archive, error) { return shared.get(ctx, download{location: location, limits: testLimits}) })
		fakenet.RequireRefused(t, name, err)
	}
}
