package realcharts_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/test/testenv"
)

// auditPolicy logs what either tool writes, but for Mizzen's own kinds and what is not stored.
const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
omitManagedFields: true
rules:
  - level: None
    resources: [{group: core.oam.dev}, {group: authorization.k8s.io}, {group: authentication.k8s.io}, {group: events.k8s.io}, {resources: [events]}]
  - level: None
    namespaces: [` + testenv.SystemNamespace + `]
  - level: RequestResponse
    verbs: [create, patch, update]
    users: [` + clusterAdmin + `, ` + namespaceAdmin + `, ` + controllerUser + `]
`

// observer learns what a tool does to a release from the API server's audit log, and so takes neither tool's word for it.
type observer struct {
	cluster *cluster
	release release
	// read is how many bytes of the log are known.
	read    int64
	created []creation
	// step is the one under way, which is the last to be asked about.
	step step
	// drawn says in which step each random value was first seen.
	drawn map[field]map[string]step
	// redrawn has the fields that the chart does not keep across an upgrade. Helm's rollback restores them, and Mizzen's renders them again.
	redrawn sets.Set[field]
}

// creation is an object as the server has created it.
type creation struct {
	step   step
	object *unstructured.Unstructured
}

// observe creates the release's namespace. When the test ends, it deletes all that has been created since.
func (c *cluster) observe(t *testing.T, r release) *observer {
	c.createNamespace(t, r.namespace)
	log, err := os.Stat(c.auditLog)
	testenv.Must(t, err)
	o := &observer{cluster: c, release: r, read: log.Size(), drawn: map[field]map[string]step{}, redrawn: sets.New[field]()}
	t.Cleanup(func() {
		for _, created := range o.creations(t) {
			testenv.Eventually(t, "what a chart has left to go", func() error {
				err := c.Client.Delete(context.Background(), created.object.DeepCopy(), client.PropagationPolicy("Background"))
				if isAbsent(err) {
					return nil
				}
				return cmp.Or(err, fmt.Errorf("%s is still there", nameOf(created.object)))
			})
		}
	})
	return o
}

func isAbsent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// creations returns the release's objects and hooks, in the order in which they were created.
func (o *observer) creations(t *testing.T) []creation {
	log, err := os.Open(o.cluster.auditLog)
	testenv.Must(t, err)
	defer log.Close()
	_, err = log.Seek(o.read, io.SeekStart)
	testenv.Must(t, err)
	text, err := io.ReadAll(log)
	testenv.Must(t, err)
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	o.read += int64(len(text))
	for line := range bytes.Lines(text) {
		var event auditv1.Event
		testenv.Must(t, json.Unmarshal(line, &event))
		if event.ResponseStatus.Code != http.StatusCreated || strings.Contains(event.RequestURI, "dryRun=") {
			continue
		}
		object := &unstructured.Unstructured{}
		testenv.Must(t, object.UnmarshalJSON(event.ResponseObject.Raw))
		if !o.isBookkeeping(object) {
			o.created = append(o.created, creation{o.step, object})
		}
	}
	return o.created
}

// isBookkeeping is true of Helm's records, Mizzen's copies of manifests, and the summary that is the component's main object.
func (o *observer) isBookkeeping(object *unstructured.Unstructured) bool {
	secretType, _, _ := unstructured.NestedString(object.Object, "type")
	isSummary := object.GetKind() == "ConfigMap" && object.GetName() == o.release.releaseName+"-helm-release"
	return isSummary || secretType == live.ReleaseSecretType || strings.HasPrefix(secretType, oam.MizzenDomain+"/")
}

// outcome is what a step has done to the cluster.
type outcome struct {
	// objects has those that exist, by name.
	objects map[string]fields
	// created names those that the step has created, hooks aside. It shows one that was deleted and made again.
	created []string
	// hooks names those that have run, in order, and hookObjects has them as they were created.
	hooks       []string
	hookObjects map[string]fields
}

func (o *observer) outcome(t *testing.T, s step) outcome {
	o.step = s
	out := outcome{objects: map[string]fields{}, hookObjects: map[string]fields{}}
	for _, c := range o.creations(t) {
		name := nameOf(c.object)
		if object := o.current(t, c.object); object != nil {
			out.objects[name] = o.fieldsOf(object)
		}
		switch {
		case c.step != s:
		case c.object.GetAnnotations()[releasev1.HookAnnotation] != "":
			out.hooks, out.hookObjects[name] = append(out.hooks, name), o.fieldsOf(c.object)
		default:
			out.created = append(out.created, name)
		}
	}
	slices.Sort(out.created)
	return out
}

// current reads an object afresh. It returns nil if there is none, and waits for one that is being deleted.
func (o *observer) current(t *testing.T, created *unstructured.Unstructured) (object *unstructured.Unstructured) {
	testenv.Eventually(t, "a deletion to end", func() error {
		object = &unstructured.Unstructured{}
		object.SetGroupVersionKind(created.GroupVersionKind())
		err := o.cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(created), object)
		if isAbsent(err) {
			object = nil
			return nil
		}
		testenv.Must(t, err)
		if object.GetDeletionTimestamp() != nil {
			return fmt.Errorf("%s has the finalizers %q", nameOf(object), object.GetFinalizers())
		}
		return nil
	})
	return object
}

// fieldsOf returns what can be compared of an object. A random value is replaced by the step that has drawn it, which shows whether it has lasted.
func (o *observer) fieldsOf(object *unstructured.Unstructured) fields {
	all := flatten(object.Object)
	for path, value := range all {
		switch f := fieldOf(object, path); {
		case setByServer.MatchString(path):
			delete(all, path)
		case allocated.MatchString(path) && value != `"None"`:
			all[path] = o.describeRandom(f, value)
		case o.release.random.Has(f):
			all[path] = o.describeRandom(f, value)
			if o.step == upgrade && o.drawn[f][value] == upgrade {
				o.redrawn.Insert(f)
			}
			if o.step == rollback && o.redrawn.Has(f) {
				delete(all, path)
			}
		default:
			all[path] = generatedName.ReplaceAllString(value, "$1")
		}
	}
	return all
}

func (o *observer) describeRandom(f field, value string) string {
	if o.drawn[f] == nil {
		o.drawn[f] = map[string]step{}
	}
	o.drawn[f][value] = cmp.Or(o.drawn[f][value], o.step)
	return fmt.Sprintf("a random value of the %s", o.drawn[f][value])
}

// record is a release as the real helm reads it.
type record struct {
	history  []revision
	manifest map[string]fields
	values   fields
	notes    string
}

// revision is a row of helm history.
type revision struct {
	Revision                   int
	Status, Chart, Description string
	AppVersion                 string `json:"app_version"`
}

func (o *observer) record(t *testing.T, helm helmBinary) record {
	read := func(args ...string) string {
		return helm.output(t, slices.Concat(args, []string{o.release.releaseName}, accessFlags(o.cluster, o.release))...)
	}
	var latest struct {
		Manifest string
		Config   map[string]any
		Info     struct{ Notes string }
	}
	r := record{manifest: map[string]fields{}}
	testenv.Must(t, json.Unmarshal([]byte(read("history", "--output=json")), &r.history))
	testenv.Must(t, json.Unmarshal([]byte(read("status", "--output=json")), &latest))
	for _, object := range parseManifest(t, latest.Manifest) {
		r.manifest[nameOf(object)] = o.fieldsOf(object)
	}
	r.values, r.notes = flatten(latest.Config), latest.Info.Notes
	return r
}
