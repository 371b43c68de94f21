package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

const (
	// clients is how many requests the driver has under way at once.
	clients = 8
	// waitTimeout bounds every wait.
	waitTimeout = 30 * time.Minute
	// latePrefix marks the Applications whose workloads the driver leaves unready.
	latePrefix = "late"
	// warmPrefix marks those that are delivered before anything is measured. Their pods are ready at once.
	warmPrefix = "warm"
)

//go:embed shop.yaml
var shopYAML []byte

var applications = v1beta1.GroupVersion.WithResource("applications")

// driver plays the users, who submit Applications, and where there are no pods the cluster too.
type driver struct {
	kube    kubernetes.Interface
	dynamic dynamic.Interface
	shop    string

	mu sync.Mutex
	// running holds the revision in which each Application was last seen running.
	running map[string]string
	// waiters are closed when the revision of that name runs.
	waiters map[string]chan struct{}
}

func startDriver(ctx context.Context, config *rest.Config) (*driver, error) {
	shop, err := yaml.YAMLToJSON(shopYAML)
	if err != nil {
		return nil, err
	}
	protobuf := rest.CopyConfig(config)
	protobuf.ContentType = runtime.ContentTypeProtobuf
	d := &driver{
		kube: kubernetes.NewForConfigOrDie(protobuf), dynamic: dynamic.NewForConfigOrDie(config), shop: string(shop),
		running: map[string]string{}, waiters: map[string]chan struct{}{},
	}
	return d, follow(ctx, dynamicinformer.NewDynamicSharedInformerFactory(d.dynamic, 0).ForResource(applications).Informer(), d.see)
}

// readyDeployments marks each Deployment ready as soon as it is seen, until ctx ends.
func (d *driver) readyDeployments(ctx context.Context) error {
	slots := make(chan struct{}, clients)
	return follow(ctx, informers.NewSharedInformerFactory(d.kube, 0).Apps().V1().Deployments().Informer(), func(deployment *appsv1.Deployment) {
		if deployment.Status.ObservedGeneration == deployment.Generation || strings.HasPrefix(deployment.Name, latePrefix) {
			return
		}
		slots <- struct{}{}
		go func() {
			defer func() { <-slots }()
			if err := d.makeReady(ctx, deployment); err != nil && ctx.Err() == nil {
				log.Print(err)
			}
		}()
	})
}

func follow[T any](ctx context.Context, informer cache.SharedIndexInformer, see func(T)) error {
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(object any) { see(object.(T)) }, UpdateFunc: func(_, object any) { see(object.(T)) },
	})
	go informer.RunWithContext(ctx)
	if err == nil && !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		err = context.Cause(ctx)
	}
	return err
}

func (d *driver) makeReady(ctx context.Context, deployment *appsv1.Deployment) error {
	ready := deployment.DeepCopy()
	ready.Status, ready.ResourceVersion, ready.ManagedFields = testenv.DeploymentStatus(deployment, true), "", nil
	_, err := d.kube.AppsV1().Deployments(namespace).UpdateStatus(ctx, ready, metav1.UpdateOptions{})
	return err
}

func (d *driver) see(app *unstructured.Unstructured) {
	phase, _, _ := unstructured.NestedString(app.Object, "status", "status")
	revision, _, _ := unstructured.NestedString(app.Object, "status", "workflow", "appRevision")
	if phase != string(v1beta1.PhaseRunning) {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.running[app.GetName()] = revision
	if waiter := d.waiters[revision]; waiter != nil {
		close(waiter)
		delete(d.waiters, revision)
	}
}

func names(prefix string, from, to int) (all []string) {
	for i := from; i < to; i++ {
		all = append(all, fmt.Sprintf("%s%05d", prefix, i))
	}
	return all
}

func forEach(ctx context.Context, names []string, do func(ctx context.Context, name string) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(clients)
	for _, name := range names {
		group.Go(func() error { return do(ctx, name) })
	}
	return group.Wait()
}

func (d *driver) manifest(name string, version int) string {
	return strings.NewReplacer("NAME", name, "TAG", fmt.Sprint(version)).Replace(d.shop)
}

// submit creates the Applications or, from version 2, gives both workloads of each a new image.
func (d *driver) submit(ctx context.Context, names []string, version int) error {
	apps := d.dynamic.Resource(applications).Namespace(namespace)
	return forEach(ctx, names, func(ctx context.Context, name string) error {
		text := []byte(d.manifest(name, version))
		if version > 1 {
			_, err := apps.Patch(ctx, name, types.MergePatchType, text, metav1.PatchOptions{})
			return err
		}
		app := &unstructured.Unstructured{}
		err := app.UnmarshalJSON(text)
		if err == nil {
			_, err = apps.Create(ctx, app, metav1.CreateOptions{})
		}
		return err
	})
}

func (d *driver) awaitRunning(ctx context.Context, names []string, version int) error {
	deadline := time.After(waitTimeout)
	for _, name := range names {
		revision, waiter := fmt.Sprintf("%s-v%d", name, version), make(chan struct{})
		d.mu.Lock()
		if d.running[name] == revision {
			close(waiter)
		} else {
			d.waiters[revision] = waiter
		}
		d.mu.Unlock()
		select {
		case <-waiter:
		case <-deadline:
			return fmt.Errorf("%s was not running within %s", revision, waitTimeout)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// rollOut returns the time from the first submission until the last Application runs.
func (d *driver) rollOut(ctx context.Context, names []string, version int) (time.Duration, error) {
	start := time.Now()
	err := d.submit(ctx, names, version)
	if err == nil {
		err = d.awaitRunning(ctx, names, version)
	}
	return time.Since(start), err
}
