package catalog

import (
	"testing"

	"mizzen.dev/mizzen/test/fakenet"
)

func TestNoReferredObjectComesFromAMetadataAddress(t *testing.T) {
	ctx, server := fakenet.AsMetadata(t)
	_, err := download(ctx, "http://"+server+"/objects.yaml", 1<<10)
	fakenet.RequireRefused(t, "the download", err)
}
