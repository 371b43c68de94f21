package delivery_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/test/testenv"
)

const (
	prismGroup  = "o11y.prism.oam.dev"
	prismAPI    = prismGroup + "/v1alpha1"
	folderLabel = "o11y.oam.dev/grafana-dashboard-folder-uid"

	grafanas, dashboards, datasources = "grafanas", "grafanadashboards", "grafanadatasources"
)

var prismKinds = map[string]string{grafanas: "Grafana", dashboards: "GrafanaDashboard", datasources: "GrafanaDatasource"}

// prism is a fake of vela-prism's Grafana kinds, and of the Grafana behind them.
//
// None of the three can be watched or created by an apply, and all ignore dry runs and preconditions. A Grafana is stored in a Secret,
// so it keeps its metadata. The other two keep none, have the UID "-", and answer to "name" as "name@default".
// A dashboard is saved only with the version that Grafana last gave it. A datasource never shows its secureJsonData.
type prism struct {
	mu sync.Mutex
	// objects is by resource and full name.
	objects map[[2]string]*unstructured.Unstructured
	writes  int64
}

// withPrism serves the fake through the scene's proxy.
func (s *scene) withPrism() *prism {
	p := &prism{objects: map[[2]string]*unstructured.Unstructured{}}
	s.proxy.Intercept(s, toPrism, func(w http.ResponseWriter, r testenv.Request, _ func(http.ResponseWriter)) {
		p.mu.Lock()
		defer p.mu.Unlock()
		answer, failure := p.answer(r)
		if failure != nil {
			answerWith(w, failure)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusOK)
		_ = json.NewEncoder(w).Encode(answer) // the client may have gone
	})
	return p
}

func toPrism(r testenv.Request) bool { return strings.HasPrefix(r.Path, "/apis/"+prismGroup) }

func answerWith(w http.ResponseWriter, failure *apierrors.StatusError) {
	status := failure.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status) // the client may have gone
}

func prismDiscovery(path string) any {
	if !strings.HasSuffix(path, prismAPI) {
		version := metav1.GroupVersionForDiscovery{GroupVersion: prismAPI, Version: "v1alpha1"}
		return metav1.APIGroup{Name: prismGroup, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version}
	}
	list := metav1.APIResourceList{GroupVersion: prismAPI}
	for resource, kind := range prismKinds {
		list.APIResources = append(list.APIResources, metav1.APIResource{Name: resource, Kind: kind, Verbs: []string{"create", "delete", "get", "list", "patch", "update"}})
	}
	return list
}

func prismKey(resource, name string) [2]string {
	if resource != grafanas && !strings.Contains(name, "@") {
		name += "@default"
	}
	return [2]string{resource, name}
}

func (p *prism) answer(r testenv.Request) (any, *apierrors.StatusError) {
	key, resource := prismKey(r.Resource, r.Name), schema.GroupResource{Group: prismGroup, Resource: r.Resource}
	stored := p.objects[key]
	switch {
	case r.Resource == "":
		return prismDiscovery(r.Path), nil
	case r.IsWatch():
		return nil, apierrors.NewMethodNotSupported(resource, "watch")
	case r.Verb == "list":
		return p.list(r.Resource), nil
	case r.Verb == "create" && stored != nil && r.Resource == grafanas:
		return nil, apierrors.NewAlreadyExists(schema.GroupResource{Resource: "secrets"}, "grafana."+r.Name)
	case r.Verb == "create" && stored != nil:
		return nil, apierrors.NewBadRequest("Grafana has one of this uid")
	case r.Verb == "create":
		return p.save(key, r.Name, r.Body)
	case stored == nil && r.Resource == grafanas:
		return nil, apierrors.NewNotFound(schema.GroupResource{Resource: "secrets"}, "grafana."+r.Name)
	case stored == nil:
		return nil, apierrors.NewNotFound(resource, key[1])
	case r.Verb == "get":
		return shown(stored), nil
	case r.Verb == "delete":
		delete(p.objects, key)
		return shown(stored), nil
	case r.Verb == "update":
		return p.save(key, r.Name, r.Body)
	}
	before, err := shown(stored).MarshalJSON()
	if err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	patched, err := jsonpatch.MergePatch(before, r.Body)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return p.save(key, r.Name, patched)
}

func (p *prism) list(resource string) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": prismAPI, "kind": prismKinds[resource] + "List"}}
	for key, object := range p.objects {
		if key[0] == resource {
			list.Items = append(list.Items, *shown(object))
		}
	}
	return list
}

func shown(stored *unstructured.Unstructured) *unstructured.Unstructured {
	object := stored.DeepCopy()
	unstructured.RemoveNestedField(object.Object, "spec", "secureJsonData")
	return object
}

// save answers with what was sent, and not with what it has stored.
func (p *prism) save(key [2]string, nameInPath string, body []byte) (any, *apierrors.StatusError) {
	sent, before := &unstructured.Unstructured{}, p.objects[key]
	if err := sent.UnmarshalJSON(body); err != nil || sent.GetName() != nameInPath {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the object is not named %s, or is broken: %v", nameInPath, err))
	}
	number := func(object *unstructured.Unstructured, field string) (value int64) {
		if object != nil {
			value, _, _ = unstructured.NestedInt64(object.Object, "spec", field)
		}
		return value
	}
	stored := sent.DeepCopy()
	spec := stored.Object["spec"].(map[string]any)
	switch {
	case key[0] == grafanas && before != nil && !slices.Contains([]string{"", before.GetResourceVersion()}, sent.GetResourceVersion()):
		return nil, apierrors.NewConflict(schema.GroupResource{Resource: "secrets"}, "grafana."+key[1], fmt.Errorf("it is at version %s", before.GetResourceVersion()))
	case key[0] == grafanas:
		stored.SetUID(types.UID("uid-of-" + key[1]))
		stored.SetResourceVersion(strconv.FormatInt(p.writes+1, 10))
	case key[0] == dashboards && before != nil && number(sent, "version") != number(before, "version"):
		return nil, apierrors.NewBadRequest(`{"status":"version-mismatch"}`)
	case key[0] == datasources && before != nil && number(sent, "id") != number(before, "id"):
		return nil, apierrors.NewNotFound(schema.GroupResource{Group: prismGroup, Resource: datasources}, key[1])
	default:
		stored.Object["metadata"] = map[string]any{"name": key[1], "uid": "-"}
		spec["uid"], _, _ = strings.Cut(key[1], "@")
		spec["id"], spec["version"] = p.writes+1, number(before, "version")+1
		if before != nil {
			old := before.Object["spec"].(map[string]any)
			spec["id"] = old["id"]
			if spec["secureJsonData"] == nil && old["secureJsonData"] != nil {
				spec["secureJsonData"] = old["secureJsonData"]
			}
		}
		if key[0] == dashboards {
			stored.SetLabels(map[string]string{folderLabel: sent.GetLabels()[folderLabel]})
		}
	}
	p.writes++
	p.objects[key] = stored
	return sent, nil
}

// names returns what is stored, sorted.
func (p *prism) names() (names []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for key := range maps.Keys(p.objects) {
		names = append(names, key[1])
	}
	slices.Sort(names)
	return names
}

// field returns a stored text, or "" if there is none.
func (p *prism) field(resource, name string, path ...string) (text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if object := p.objects[prismKey(resource, name)]; object != nil {
		text, _, _ = unstructured.NestedString(object.Object, path...)
	}
	return text
}

// saveInGrafana sets a field of a dashboard as a person would, and creates the dashboard if need be.
func (p *prism) saveInGrafana(name, field, value string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := prismKey(dashboards, name)
	if p.objects[key] == nil {
		p.objects[key] = &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": prismAPI, "kind": prismKinds[dashboards], "metadata": map[string]any{"name": key[1], "uid": "-"}, "spec": map[string]any{"version": int64(0)},
		}}
	}
	spec := p.objects[key].Object["spec"].(map[string]any)
	spec[field], spec["version"] = value, spec["version"].(int64)+1
}

func (p *prism) deleteInGrafana(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.objects, prismKey(dashboards, name))
}
