package fakemember_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"mizzen.dev/mizzen/test/testenv"
)

const (
	deployments = "/apis/apps/v1/namespaces/" + namespace + "/deployments"
	web         = deployments + "/web"
	configMaps  = "/api/v1/namespaces/" + namespace + "/configmaps"
	ours        = "?fieldManager=mizzen&force=true"
	owned       = "/apis/apps/v1/deployments?labelSelector=app"

	apply = string(types.ApplyYAMLPatchType)
	merge = string(types.MergePatchType)
	plain = "application/json"
)

// deployment spells out every default, which a fake member would not add.
func deployment(version, image, moreLabels string) string {
	return fmt.Sprintf(`{"apiVersion": "apps/v1", "kind": "Deployment",
		"metadata": {"name": "web", "resourceVersion": %q, "labels": {"app": "shop" %s}},
		"spec": {"replicas": 1, "revisionHistoryLimit": 10, "progressDeadlineSeconds": 600, "strategy": {"type": "Recreate"},
			"selector": {"matchLabels": {"app": "web"}},
			"template": {"metadata": {"labels": {"app": "web"}}, "spec": {
				"securityContext": {}, "restartPolicy": "Always", "terminationGracePeriodSeconds": 30, "dnsPolicy": "ClusterFirst", "schedulerName": "default-scheduler",
				"containers": [{"name": "web", "image": %q, "imagePullPolicy": "Always",
					"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"}]}}}}`, version, moreLabels, image)
}

func configMap(version, data string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "base", "resourceVersion": %q}, "data": %s}`, version, data)
}

// converse makes the requests that the controller makes of a member, and returns the answers by what each shows.
func converse(t *testing.T, config *rest.Config) map[string]answer {
	client, err := rest.HTTPClientFor(config)
	testenv.Must(t, err)
	c := &conversation{T: t, client: client, host: strings.TrimSuffix(config.Host, "/"), answers: map[string]answer{}}

	c.ask("a missing object", http.MethodGet, web, "", "")
	c.ask("a dry run of a create", http.MethodPatch, web+ours+"&dryRun=All", apply, deployment("1", "a", ""))
	c.ask("stores nothing", http.MethodGet, web, "", "")
	c.ask("a missing namespace", http.MethodPatch, "/apis/apps/v1/namespaces/none/deployments/web"+ours, apply, deployment("1", "a", ""))
	c.ask("an unknown field", http.MethodPatch, configMaps+"/base"+ours, apply, configMap("1", `{}, "date": 1`))
	created := c.ask("an apply that may only create", http.MethodPatch, web+ours, apply, deployment("1", "a", `, "tier": "front"`))
	c.ask("never updates", http.MethodPatch, web+ours, apply, deployment("1", "b", ""))
	c.ask("an apply that changes nothing", http.MethodPatch, web+ours, apply, deployment(created, "a", `, "tier": "front"`))
	c.ask("a dry run of an update", http.MethodPatch, web+ours+"&dryRun=All", apply, deployment(created, "b", ""))

	streamed := c.watch(owned + "&watch=true&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true")
	c.read("a streaming list", streamed, 2)
	named := c.watch(deployments + "?watch=true&fieldSelector=metadata.name%3Dweb")
	c.read("a watch without a version", named, 1)

	c.ask("an update drops a field", http.MethodPatch, web+ours, apply, deployment(created, "b", ""))
	c.ask("a stale version", http.MethodPatch, web+ours, apply, deployment(created, "c", ""))
	c.ask("a status", http.MethodPatch, web+"/status?fieldManager=controller", merge, `{"status": {"observedGeneration": 2, "replicas": 1}}`)
	c.ask("another manager takes a field", http.MethodPatch, web+"?fieldManager=person", merge, `{"spec": {"replicas": 3}}`)
	c.ask("an apply without force", http.MethodPatch, web+"?fieldManager=mizzen", apply, deployment("", "b", ""))
	c.ask("force takes it back", http.MethodPatch, web+ours, apply, deployment("", "b", ""))
	c.ask("a list", http.MethodGet, owned, "", "")
	c.ask("the label goes", http.MethodPatch, web+"?fieldManager=mizzen", string(types.JSONPatchType), `[{"op": "remove", "path": "/metadata/labels"}]`)
	c.ask("and the object leaves the list", http.MethodGet, owned, "", "")
	c.ask("the label comes back", http.MethodPatch, web+ours, apply, deployment("", "b", ""))

	held := c.ask("a finalizer", http.MethodPatch, web+"?fieldManager=person", merge, `{"metadata": {"finalizers": ["example.com/hold"]}}`)
	c.ask("a stale delete", http.MethodDelete, web, plain, `{"preconditions": {"resourceVersion": "`+created+`"}}`)
	c.ask("a delete of a namesake", http.MethodDelete, web, plain, `{"preconditions": {"uid": "other"}}`)
	c.ask("a delete that is held", http.MethodDelete, web, plain, `{"preconditions": {"resourceVersion": "`+held+`"}}`)
	c.ask("the finalizer goes", http.MethodPatch, web+"?fieldManager=person", merge, `{"metadata": {"finalizers": null}}`)
	c.ask("ends with the finalizer", http.MethodGet, web, "", "")
	c.read("a watch from a version", c.watch(owned+"&watch=true&resourceVersion="+created), 9)

	first := c.ask("a create", http.MethodPost, configMaps+"?fieldManager=mizzen", plain, configMap("", `{"a": "1"}`))
	c.ask("a second create", http.MethodPost, configMaps+"?fieldManager=mizzen", plain, configMap("", `{"a": "1"}`))
	c.ask("an update", http.MethodPut, configMaps+"/base?fieldManager=mizzen", plain, configMap(first, `{"b": "2"}`))
	c.ask("a stale update", http.MethodPut, configMaps+"/base?fieldManager=mizzen", plain, configMap(first, `{"c": "3"}`))
	c.ask("a delete", http.MethodDelete, configMaps+"/base", "", "")
	c.ask("a second delete", http.MethodDelete, configMaps+"/base", "", "")
	c.ask("the version", http.MethodGet, "/version", "", "")
	return c.answers
}

type answer struct {
	Code    int
	Content []map[string]any
}

type conversation struct {
	*testing.T
	client  *http.Client
	host    string
	answers map[string]answer
	// versions has the resource versions in the order in which they were first seen.
	versions []string
}

func (c *conversation) send(method, path, contentType, body string) *http.Response {
	request, err := http.NewRequestWithContext(c.Context(), method, c.host+path, strings.NewReader(body))
	testenv.Must(c, err)
	request.Header.Set("Content-Type", contentType)
	response, err := c.client.Do(request)
	testenv.Must(c, err)
	return response
}

// ask notes an answer, and returns its resource version.
func (c *conversation) ask(shows, method, path, contentType, body string) (version string) {
	response := c.send(method, path, contentType, body)
	defer response.Body.Close()
	var content map[string]any
	testenv.Must(c, json.NewDecoder(response.Body).Decode(&content))
	version, _, _ = unstructured.NestedString(content, "metadata", "resourceVersion")
	c.answers[shows] = answer{response.StatusCode, c.comparable(content)}
	return version
}

func (c *conversation) watch(path string) *json.Decoder {
	response := c.send(http.MethodGet, path, "", "") //nolint:bodyclose // The cleanup closes it.
	c.Cleanup(func() { _ = response.Body.Close() })
	return json.NewDecoder(response.Body)
}

func (c *conversation) read(shows string, events *json.Decoder, count int) {
	var read answer
	for range count {
		var event struct {
			Type   string
			Object map[string]any
		}
		testenv.Must(c, events.Decode(&event))
		if event.Type == "BOOKMARK" {
			annotations, _, _ := unstructured.NestedMap(event.Object, "metadata", "annotations")
			event.Object = annotations // its version is of the whole server
		}
		read.Content = append(append(read.Content, map[string]any{"event": event.Type}), c.comparable(event.Object)...)
	}
	c.answers[shows] = read
}

// comparable returns the objects of an answer without what differs between any two servers. Of a Status it keeps what clients decide by.
func (c *conversation) comparable(content map[string]any) (objects []map[string]any) {
	object := &unstructured.Unstructured{Object: content}
	if items, isList := content["items"].([]any); isList {
		for _, item := range items {
			objects = append(objects, c.comparable(item.(map[string]any))...)
		}
		return objects
	}
	if object.GetKind() == "Status" {
		status := map[string]any{"status": content["status"], "reason": content["reason"]}
		if content["reason"] == "NotFound" || content["reason"] == nil && content["status"] == "Failure" {
			status["message"], status["details"] = content["message"], content["details"]
		}
		return []map[string]any{status}
	}
	delete(content, "apiVersion") // a real list leaves these out of its items
	delete(content, "kind")
	metadata, _ := content["metadata"].(map[string]any)
	for _, name := range []string{"uid", "creationTimestamp", "deletionTimestamp"} {
		if metadata[name] != nil {
			metadata[name] = "set"
		}
	}
	if version := object.GetResourceVersion(); version != "" {
		if !slices.Contains(c.versions, version) {
			c.versions = append(c.versions, version)
		}
		metadata["resourceVersion"] = slices.Index(c.versions, version)
	}
	if entries, found := metadata["managedFields"].([]any); found {
		byManager := map[string]any{} // their order goes by their times
		for _, entry := range entries {
			entry := entry.(map[string]any)
			delete(entry, "time")
			byManager[fmt.Sprint(entry["manager"], " ", entry["operation"])] = entry
		}
		metadata["managedFields"] = byManager
	}
	return []map[string]any{content}
}
