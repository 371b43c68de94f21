// Package revision decides when an Application needs a new ApplicationRevision, and what goes into one.
package revision

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/store/codec"
)

// Revision is an ApplicationRevision with its snapshot decoded.
type Revision struct {
	Ref      v1beta1.RevisionReference
	Snapshot *v1beta1.Snapshot
	// Object is nil where revisions are not stored. It may be shared with a cache.
	Object *v1beta1.ApplicationRevision

	// assumedOrigin stands in for the origin that vela-core does not record.
	assumedOrigin Origin
	// generation, if set, is the new value of annotationGeneration.
	generation string
	// secrets has the copies that have been loaded so far for the snapshot's placeholders.
	secrets Secrets
}

// StoredAs takes the server's answer to a write of the revision.
func (r *Revision) StoredAs(object *v1beta1.ApplicationRevision) { r.Object = object }

// HasSucceeded reports whether any run of the revision has. r may be nil.
func (r *Revision) HasSucceeded() bool {
	return r != nil && r.Object != nil && r.Object.Status.Succeeded
}

// AddSecrets keeps the copies of Secrets for the snapshot's placeholders, for as long as r is in memory.
func (r *Revision) AddSecrets(secrets Secrets) {
	if r.secrets == nil {
		r.secrets = Secrets{}
	}
	maps.Copy(r.secrets, secrets)
}

// Secret returns a copy that AddSecrets has been given, or nil.
func (r *Revision) Secret(hash string) json.RawMessage { return r.secrets[hash] }

// Open decodes a stored revision, reading no more than limit bytes of compressed content.
func Open(object *v1beta1.ApplicationRevision, limit int64) (*Revision, error) {
	revision := &Revision{
		Ref:      v1beta1.RevisionReference{Name: object.Name, Revision: Number(object.Name), RevisionHash: object.Labels[oam.LabelAppRevisionHash]},
		Snapshot: &object.Spec.Snapshot,
		Object:   object,
	}
	if object.Spec.Compression.Type != v1beta1.CodecNone {
		snapshot, _, err := codec.DecodeSnapshot(object.Spec.Compression, limit)
		if err != nil {
			return nil, fmt.Errorf("revision %s: %w", object.Name, err)
		}
		revision.Snapshot = snapshot
	}
	return revision, nil
}

// Take returns the snapshot of an Application as it is now.
func Take(app *v1beta1.Application, definitions v1beta1.Definitions) *v1beta1.Snapshot {
	return &v1beta1.Snapshot{Definitions: definitions, Application: v1beta1.Application{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1beta1.GroupVersion.String(), Kind: "Application"},
		ObjectMeta: metav1.ObjectMeta{Name: app.Name, Namespace: app.Namespace, Labels: oam.WithoutBookkeeping(app.Labels), Annotations: annotationsOf(app)},
		Spec:       withPolicyNames(app.Spec),
	}}
}

// withPolicyNames spells out the names as vela-core stores them, or it would take the spec for an edited one.
// A pinned type would give a name that no object can have.
func withPolicyNames(spec v1beta1.ApplicationSpec) v1beta1.ApplicationSpec {
	spec.Policies = slices.Clone(spec.Policies)
	for i, policy := range spec.Policies {
		if !strings.Contains(policy.Type, "@") {
			spec.Policies[i].Name = workflow.PolicyName(policy, i)
		}
	}
	return spec
}

// Encode builds the object that stores r.
func (r *Revision) Encode(app *v1beta1.Application, with v1beta1.Codec, limit int64) (*v1beta1.ApplicationRevision, error) {
	compression, err := codec.Encode(r.Snapshot, with, limit)
	if err != nil {
		return nil, fmt.Errorf("encoding the revision: %w", err)
	}
	object := &v1beta1.ApplicationRevision{ObjectMeta: metav1.ObjectMeta{Name: r.Ref.Name, Namespace: app.Namespace}}
	r.Describe(&object.ObjectMeta, app)
	Own(&object.ObjectMeta, app)
	object.Spec.Compression = compression
	if compression.Type == v1beta1.CodecNone {
		r.Snapshot.DeepCopyInto(&object.Spec.Snapshot)
	}
	if object.Spec.Application.Spec.Components == nil {
		object.Spec.Application.Spec.Components = []v1beta1.Component{} // the CRD requires the field
	}
	return object, nil
}

// Describe sets the labels and annotations that the stored revision of app has.
func (r *Revision) Describe(meta *metav1.ObjectMeta, app *v1beta1.Application) {
	generation := cmp.Or(r.generation, meta.Annotations[annotationGeneration])
	meta.Labels, meta.Annotations = oam.WithoutBookkeeping(app.Labels), annotationsOf(app)
	if generation != "" {
		metav1.SetMetaDataAnnotation(meta, annotationGeneration, generation)
	}
	if shard, sharded := app.Labels[oam.LabelShard]; sharded {
		metav1.SetMetaDataLabel(meta, oam.LabelShard, shard)
	}
	metav1.SetMetaDataLabel(meta, oam.LabelAppName, app.Name)
	metav1.SetMetaDataLabel(meta, oam.LabelAppRevisionHash, r.Ref.RevisionHash)
}

// Own makes app the one owner of a revision.
func Own(meta *metav1.ObjectMeta, app *v1beta1.Application) {
	meta.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: v1beta1.GroupVersion.String(), Kind: "Application", Name: app.Name, UID: app.UID, Controller: new(true),
	}}
}

// PublishVersion returns the version under which the revision was published, if any.
func (r *Revision) PublishVersion() string {
	if r.Object != nil {
		return r.Object.Annotations[oam.AnnotationPublishVersion]
	}
	return r.Snapshot.Application.Annotations[oam.AnnotationPublishVersion]
}

// Freezes reports whether app is pinned to this revision by its publishVersion, whatever else has changed.
func (r *Revision) Freezes(app *v1beta1.Application) bool {
	version := app.Annotations[oam.AnnotationPublishVersion]
	return version != "" && version == r.PublishVersion()
}

// Equals reports whether the revision can be used again for a snapshot.
func (r *Revision) Equals(snapshot *v1beta1.Snapshot) bool {
	return r.PublishVersion() == snapshot.Application.Annotations[oam.AnnotationPublishVersion] && SameContent(r.withAssumedOrigin(), snapshot)
}

// FollowsDefinitions reports whether an edit of a definition makes a new revision of app.
func FollowsDefinitions(app *v1beta1.Application) bool {
	value, set := app.Annotations[oam.AnnotationAutoUpdate]
	return set && value != "false"
}

// Next names a new revision. It counts on from the highest, not the latest, so that it never overwrites one.
func Next(app *v1beta1.Application, stored []*v1beta1.ApplicationRevision, hash string) v1beta1.RevisionReference {
	var highest int64
	if latest := app.Status.LatestRevision; latest != nil {
		highest = latest.Revision
	}
	for _, object := range stored {
		highest = max(highest, Number(object.Name))
	}
	return v1beta1.RevisionReference{Name: fmt.Sprintf("%s-v%d", app.Name, highest+1), Revision: highest + 1, RevisionHash: hash}
}

// Surplus returns the revisions to prune so that limit remain beside the latest, lowest number first.
func Surplus(stored []*v1beta1.ApplicationRevision, latest string, limit int) []*v1beta1.ApplicationRevision {
	others := slices.DeleteFunc(slices.Clone(stored), func(object *v1beta1.ApplicationRevision) bool { return object.Name == latest })
	slices.SortFunc(others, func(a, b *v1beta1.ApplicationRevision) int { return cmp.Compare(Number(a.Name), Number(b.Name)) })
	return others[:max(0, len(others)-limit)]
}

// Number returns the 3 of shop-v3, or 0 for a name of another form.
func Number(name string) int64 {
	i := strings.LastIndex(name, "-v")
	if i < 0 {
		return 0
	}
	number, _ := strconv.ParseInt(name[i+len("-v"):], 10, 64)
	return number
}

func annotationsOf(app *v1beta1.Application) map[string]string {
	annotations := oam.WithoutBookkeeping(app.Annotations)
	for _, key := range []string{corev1.LastAppliedConfigAnnotation, annotationWritten, annotationCustom, annotationGeneration} {
		delete(annotations, key)
	}
	return annotations
}

// HasRecorded reports whether the run is the one whose end the stored revision has.
func (r *Revision) HasRecorded(run *v1beta1.WorkflowStatus) bool {
	recorded := r.Object.Status.Workflow
	return recorded != nil && recorded.Finished && recorded.StartTime.Equal(&run.StartTime)
}
