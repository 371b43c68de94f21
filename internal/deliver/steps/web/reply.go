package web

import (
	"context"
	"errors"
	"io"
	"strings"

	"mizzen.dev/mizzen/internal/process/fair"
)

// A reconcile that waits for a reply has no worker, so hundreds can get theirs at once. Only a few of those may be large.
const (
	smallReplyBytes  = 256 << 10
	mostLargeReplies = 8
)

var largeReplies = fair.NewSemaphoreWithRoom(mostLargeReplies)

// readReply reads a body. A large one has a slot from its first part until its reconcile has a worker again.
func readReply(ctx context.Context, from io.Reader, host string) (string, error) {
	var body strings.Builder
	switch _, err := io.CopyN(&body, from, smallReplyBytes); {
	case errors.Is(err, io.EOF):
		return body.String(), nil
	case err != nil:
		return "", err
	}
	release, err := largeReplies.Acquire(ctx, fair.FlowOf(ctx), host)
	if err != nil {
		return "", err
	}
	defer release()
	if _, err := io.Copy(&body, from); err != nil {
		return "", err
	}
	fair.KeepWorking(ctx)
	return body.String(), nil
}
