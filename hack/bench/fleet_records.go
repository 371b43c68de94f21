package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/status"
)

// recordSizes are in bytes of JSON, which is how etcd has them.
type recordSizes struct{ application, tracker int }

// recordWatch sees every version of the Applications and their trackers.
type recordWatch struct {
	mu    sync.Mutex
	sizes recordSizes
	// healthy says, by revision, on how many members status last had all of its components healthy.
	healthy map[string]int
}

func watchRecords(ctx context.Context, hub dynamic.Interface) (*recordWatch, error) {
	w, informers := &recordWatch{healthy: map[string]int{}}, dynamicinformer.NewDynamicSharedInformerFactory(hub, 0)
	return w, errors.Join(
		follow(ctx, informers.ForResource(applications).Informer(), w.seeApplication),
		follow(ctx, informers.ForResource(v1beta1.GroupVersion.WithResource("resourcetrackers")).Informer(), func(tracker *unstructured.Unstructured) {
			w.noteSize(&w.sizes.tracker, tracker)
		}),
	)
}

func (w *recordWatch) noteSize(largest *int, object *unstructured.Unstructured) {
	text, _ := object.MarshalJSON() // it came as JSON
	w.mu.Lock()
	defer w.mu.Unlock()
	*largest = max(*largest, len(text))
}

func (w *recordWatch) largest() recordSizes {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.sizes
}

func (w *recordWatch) seeApplication(object *unstructured.Unstructured) {
	w.noteSize(&w.sizes.application, object)
	var app v1beta1.Application
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &app); err != nil {
		log.Print(err)
		return
	}
	if app.Status.Workflow == nil {
		return
	}
	components, members := map[string]int{}, sets.New[string]()
	for _, service := range app.Status.Services {
		if service.Healthy && status.EarlierRevisionOf(service) == "" {
			components[service.Cluster]++
		}
		if components[service.Cluster] == len(app.Spec.Components) {
			members.Insert(service.Cluster)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.healthy[app.Status.Workflow.AppRevision] = members.Len()
}

// awaitHealthy returns once a version of each Application is healthy on exactly that many members.
func (w *recordWatch) awaitHealthy(ctx context.Context, names []string, version, members int) error {
	err := wait.PollUntilContextTimeout(ctx, syncPoll, waitTimeout, true, func(context.Context) (bool, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		return !slices.ContainsFunc(names, func(name string) bool { return w.healthy[fmt.Sprintf("%s-v%d", name, version)] != members }), nil
	})
	if err != nil {
		return fmt.Errorf("waiting for version %d to be healthy on %d members: %w", version, members, errors.Join(err, context.Cause(ctx)))
	}
	return nil
}
