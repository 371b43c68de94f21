package live

import (
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"mizzen.dev/mizzen/api/oam"
)

// KubeVelaManager is the field manager under which vela-core writes.
const KubeVelaManager = "kubevela"

// AnnotationDropped lists, as JSON, the fields of an object's manifest that the server has not kept.
// No field manager owns them, so without the list they would look like drift for ever.
const AnnotationDropped = oam.MizzenDomain + "/dropped-fields"

// Object is what health and repair need of one version of a live object. It is shared, and never changed.
type Object struct {
	types.NamespacedName
	UID             types.UID
	ResourceVersion string
	Deleting        bool
	// Unversioned is set if the server gave the object neither a resource version nor an owner. It is then an aggregated API's view
	// of something else, and keeps no labels. Only an Application's trackers can tell whose it is.
	Unversioned bool

	// Owner is the Application that the labels name, if any.
	Owner types.NamespacedName
	// SharedBy lists the Applications that share the object, in joining order.
	SharedBy []types.NamespacedName
	// OutputKey and TraitIndex say which output of its component or trait the object is.
	OutputKey, TraitIndex string
	Helm                  HelmMarks
	// Job is zero for any other kind.
	Job JobEnd
	// Dropped is the value of AnnotationDropped.
	Dropped string

	// JSON is the object without its managed fields and last-applied annotations.
	JSON json.RawMessage
	// OurFields holds the FieldsV1 documents of Mizzen's and vela-core's managers.
	OurFields [][]byte
	// OtherFields holds those of all other managers, apart from status. Most objects have none.
	OtherFields [][]byte
	// OtherVersions are the API versions in the managed fields, other than the one that the object was read in.
	OtherVersions []string
	// ClientSide is true when some of OurFields come from a create or an update, not from an apply.
	ClientSide bool
	// ByKubeVela is true when vela-core's manager is among them.
	ByKubeVela bool
	// LastOtherManager is the other manager that most recently wrote outside status.
	LastOtherManager string

	// Matches holds a digest of the last manifest found to agree with this version, to spare a second comparison.
	Matches atomic.Uint64

	// fingerprint covers all but the status. It is 0 for an object that has no managed fields of ours.
	fingerprint uint64
	isStub      bool
}

// DiffersOnlyInStatus reports whether all else is as in another version of the object, so that both agree with the same manifests.
func (o *Object) DiffersOnlyInStatus(other *Object) bool {
	return o.fingerprint != 0 && o.fingerprint == other.fingerprint
}

// GetObjectMeta lets client-go's stores key the object.
func (o *Object) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name, ResourceVersion: o.ResourceVersion}
}

// GetObjectKind lets a watch deliver the object. Its kind is the watch's.
func (*Object) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject has nothing to protect, since an Object is never changed.
func (o *Object) DeepCopyObject() runtime.Object { return o }

// DroppedFields returns the paths that AnnotationDropped lists.
func (o *Object) DroppedFields() (paths []string) {
	if o.Dropped == "" || json.Unmarshal([]byte(o.Dropped), &paths) != nil {
		return nil
	}
	return paths
}

// IsHeldBy reports whether an Application that tracks the object owns or shares it.
func (o *Object) IsHeldBy(app types.NamespacedName) bool {
	return o.Owner == app || o.Unversioned || slices.Contains(o.SharedBy, app)
}

// OtherSharers returns the Applications that share the object with app.
func (o *Object) OtherSharers(app types.NamespacedName) []types.NamespacedName {
	return slices.DeleteFunc(slices.Clone(o.SharedBy), func(sharer types.NamespacedName) bool { return sharer == app })
}

// Annotation returns the value of one.
func (o *Object) Annotation(key string) string {
	return gjson.GetBytes(o.JSON, "metadata.annotations."+gjson.Escape(key)).Str
}

// Content decodes the object into a tree of the caller's own.
func (o *Object) Content() (*unstructured.Unstructured, error) {
	content := &unstructured.Unstructured{}
	return content, kjson.Unmarshal(o.JSON, &content.Object)
}

func parseSharers(annotation string) []types.NamespacedName {
	var sharers []types.NamespacedName
	for entry := range strings.SplitSeq(annotation, ",") {
		entry = strings.TrimSpace(entry)
		if entry == "" {
			continue
		}
		namespace, name, qualified := strings.Cut(entry, "/")
		if !qualified {
			namespace, name = metav1.NamespaceDefault, entry
		}
		sharers = append(sharers, types.NamespacedName{Namespace: namespace, Name: name})
	}
	return sharers
}

// FormatSharers writes the value of the shared-by annotation.
func FormatSharers(sharers []types.NamespacedName) string {
	entries := make([]string, len(sharers))
	for i, sharer := range sharers {
		entries[i] = sharer.String()
	}
	return strings.Join(entries, ",")
}

// Stub stands in a cache for another shard's object, and says only that it exists.
func Stub(name types.NamespacedName, resourceVersion string) *Object {
	return &Object{NamespacedName: name, ResourceVersion: resourceVersion, isStub: true}
}

// IsStub reports whether Stub has made the object.
func (o *Object) IsStub() bool { return o.isStub }
