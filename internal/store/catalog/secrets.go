package catalog

import (
	"context"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/encryption"
)

// SplitSecrets takes the Secrets that a Copier has read out of a snapshot. It needs the key only if there are any.
func SplitSecrets(ctx context.Context, key *encryption.Key, snapshot *v1beta1.Snapshot) (revision.Split, error) {
	return revision.SplitSecrets(snapshot, func(content string) (string, error) {
		return key.Hash(ctx, "ref-objects", snapshot.Application.Namespace, snapshot.Application.Name, content)
	})
}
