package cli

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// The time between two reads of an Application. The longest catches changes that cause no event on the Application, and serves
// users who may not watch.
const (
	shortestPause = 200 * time.Millisecond
	longestPause  = 4 * time.Second
)

// awaitChange returns when the Application should be read again. It keeps no watch between calls, so none can break or fall
// behind.
func (t target) awaitChange(ctx context.Context, seen *v1beta1.Application) {
	ctx, cancel := context.WithTimeout(ctx, longestPause)
	defer cancel()
	pause := time.After(shortestPause)
	// A watch with no version starts with the present state, which shows a change that came before it.
	events, err := t.client.Watch(ctx, &v1beta1.ApplicationList{}, client.InNamespace(t.key.Namespace), client.MatchingFields{"metadata.name": t.key.Name})
	if err == nil {
		defer events.Stop()
		for event := range events.ResultChan() {
			if app, ok := event.Object.(*v1beta1.Application); ok && (event.Type == watch.Deleted || app.ResourceVersion != seen.ResourceVersion) {
				<-pause
				return
			}
		}
	}
	<-ctx.Done()
}
