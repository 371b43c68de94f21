package main

import (
	"context"
	"fmt"
	"log"
	"path"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

const oamAPI = "/apis/core.oam.dev/v1beta1"

// sample is the stored objects of one Application, with NAME in place of its name. The Application is first.
type sample []stored

type stored struct{ collection, json string }

func (d *driver) takeSample(ctx context.Context, name string) (objects sample, err error) {
	const core, apps, oam = "/api/v1/namespaces/" + namespace, "/apis/apps/v1/namespaces/" + namespace, oamAPI + "/namespaces/" + namespace
	for _, address := range []string{
		oam + "/applications/NAME", oam + "/applicationrevisions/NAME-v1", oamAPI + "/resourcetrackers/NAME-v1-" + namespace,
		apps + "/deployments/NAME-front", apps + "/deployments/NAME-mail",
		core + "/services/NAME-front", core + "/configmaps/NAME-base", core + "/serviceaccounts/NAME",
	} {
		text, err := d.kube.Discovery().RESTClient().Get().AbsPath(strings.ReplaceAll(address, "NAME", name)).SetHeader("Accept", "application/json").DoRaw(ctx)
		object := &unstructured.Unstructured{}
		if err == nil {
			err = object.UnmarshalJSON(text)
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", address, err)
		}
		for _, field := range []string{"metadata.uid", "metadata.resourceVersion", "metadata.managedFields", "spec.clusterIP", "spec.clusterIPs"} {
			unstructured.RemoveNestedField(object.Object, strings.Split(field, ".")...)
		}
		text, err = object.MarshalJSON()
		if err != nil {
			return nil, err
		}
		objects = append(objects, stored{path.Dir(address), strings.ReplaceAll(string(text), name, "NAME")})
	}
	return objects, nil
}

// replay returns how many Applications a second the API server takes if it is sent only the ten unavoidable writes,
// ready-made: the Application, its finalizer, revision and tracker, the five objects, and its status.
func (r *environment) replay(ctx context.Context, objects sample, count int) (perSecond float64, err error) {
	api := kubernetes.NewForConfigOrDie(r.measured).Discovery().RESTClient()
	start, shops := time.Now(), names("shop", 0, count)
	err = forEach(ctx, shops, func(ctx context.Context, name string) error {
		bodyOf := func(object stored) []byte { return []byte(strings.ReplaceAll(object.json, "NAME", name)) }
		app := path.Join(objects[0].collection, name)
		err := r.submit(ctx, []string{name}, 1)
		if err == nil {
			err = api.Patch(types.MergePatchType).AbsPath(app).Body([]byte(`{"metadata":{"finalizers":["example.com/bench"]}}`)).Do(ctx).Error()
		}
		for _, object := range objects[1:] {
			if err == nil {
				err = api.Post().AbsPath(object.collection).Param("fieldValidation", metav1.FieldValidationIgnore).
					SetHeader("Content-Type", "application/json").Body(bodyOf(object)).Do(ctx).Error()
			}
		}
		if err != nil {
			return err
		}
		return api.Patch(types.MergePatchType).AbsPath(app, "status").Body(bodyOf(objects[0])).Do(ctx).Error()
	})
	if err == nil {
		err = r.awaitRunning(ctx, shops, 1)
	}
	perSecond = float64(count) / time.Since(start).Seconds()
	if err != nil {
		return 0, err
	}
	log.Printf("the limit: %.1f a second", perSecond)
	return perSecond, r.verify(ctx, shops, 1)
}
