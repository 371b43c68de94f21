package helm

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/internal/kube/live"
)

// keyPlan is the key under which a rendered record carries its plan. The stored record lacks it.
const keyPlan = "mizzen-plan"

// Plan is what installing a revision takes beside its objects.
type Plan struct {
	Record *Record `json:"-"`
	// Cluster is the one that the chart was rendered for, and whose history this is. It is empty for the hub cluster.
	Cluster string
	// History holds the other revisions, the oldest first.
	History []Revision
	// Prerequisites is a manifest of the namespace, and crds/. ActionFor says which are written. They are never deleted.
	Prerequisites string `json:"groundwork"` // a suspended step may have stored a plan under this name
	// SkippedCRDs has crds/ if the policy is Skip. Those objects are not made, but must not be deleted either.
	SkippedCRDs string
	CRDPolicy   CRDPolicy
	// RechecksCRDs says that the plan has crds/ although the revision is not new, as when the policy has changed.
	RechecksCRDs bool
	// Assumed is set by Offline.
	Assumed Assumptions `json:",omitzero"`

	SkipHooks, Wait, Atomic, CleanupOnFail bool
	Timeout                                time.Duration
	MaxHistory                             int
}

func (p *Plan) setCRDs(crds string) {
	if p.CRDPolicy == CRDsSkip {
		p.SkippedCRDs = crds
	} else {
		p.Prerequisites = crds
	}
}

// object returns the record with the plan in it.
func (p *Plan) object() (*unstructured.Unstructured, error) {
	secret, err := p.Record.Secret()
	if err != nil {
		return nil, err
	}
	packed, err := pack(p)
	set(secret, base64.StdEncoding.EncodeToString(packed), "data", keyPlan)
	return secret, err
}

// HasPlan reports whether a rendered object is the record of a Helm release that is to be installed.
func HasPlan(object *unstructured.Unstructured) bool {
	_, found, _ := unstructured.NestedFieldNoCopy(object.Object, "data", keyPlan)
	return found && object.Object["type"] == live.ReleaseSecretType
}

// TakePlan reads the plan in a rendered record, and removes it from there.
func TakePlan(object *unstructured.Unstructured) (*Plan, error) {
	text, _, _ := unstructured.NestedString(object.Object, "data", keyPlan)
	unstructured.RemoveNestedField(object.Object, "data", keyPlan)
	plan := &Plan{}
	if packed, err := base64.StdEncoding.DecodeString(text); err != nil || unpack(packed, plan) != nil {
		return nil, fmt.Errorf("a template has changed the Secret %s, which is a release's record", object.GetName())
	}
	encoded, err := json.Marshal(object.Object)
	if err == nil {
		plan.Record, err = ReadRecord(encoded)
	}
	return plan, err
}

// SkippedObjects returns the objects of SkippedCRDs. They may have been left out for being faulty, so a fault is no error.
func (p *Plan) SkippedObjects() []*unstructured.Unstructured {
	objects, _ := parse(p.SkippedCRDs)
	return objects
}

// AddNamespace makes the release's namespace a prerequisite.
func (p *Plan) AddNamespace() {
	p.Prerequisites += fmt.Sprintf("---\n{apiVersion: v1, kind: Namespace, metadata: {name: %q}}\n", p.Record.Namespace)
}

// PrerequisiteObjects returns the objects of Prerequisites.
func (p *Plan) PrerequisiteObjects() ([]*unstructured.Unstructured, error) {
	objects, err := objectsOf(p.Prerequisites, p.Record.Key())
	for _, object := range objects {
		set(object, live.KeepPolicy, "metadata", "annotations", live.AnnotationResourcePolicy)
	}
	return objects, err
}
