package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
)

const (
	keyRelease = "release"
	// annotationNotes holds Notes on the records that Mizzen has written.
	annotationNotes = oam.MizzenDomain + "/helm"
	// recordBytes caps a record once it is unpacked. Packed, it fits into a Secret.
	recordBytes = 64 << 20
)

// Record is one revision of a Helm release, as Helm stores it in a Secret.
type Record struct {
	stored
	Notes Notes
	// packed is the stored form, until something changes. Another writer's is kept as it is.
	packed []byte
}

// stored leaves the chart and the values as text, which keeps every number and any field of a later Helm.
type stored struct {
	releasev1.Release
	Chart  json.RawMessage `json:"chart,omitempty"`
	Config json.RawMessage `json:"config,omitempty"`
}

// Notes is the metadata that Mizzen keeps on a revision, beyond Helm's format. It has nothing to do with a chart's NOTES.txt.
type Notes struct {
	// Asked is a digest of the properties, and Input of the archive and merged values. Both are empty on another writer's record.
	Asked string `json:"asked,omitempty"`
	Input string `json:"input,omitempty"`
	// PublishVersion is that of the Application when it last asked for this revision.
	PublishVersion string `json:"publishVersion,omitempty"`
	// Sensitive says that the manifest may hold a value from a Secret.
	Sensitive bool `json:"sensitive,omitempty"`
	Upgrade   bool `json:"upgrade,omitempty"`
	// RollbackTo is the revision whose chart and values a rollback has returned to. Upgrade is then true too.
	RollbackTo int `json:"rollbackTo,omitempty"`
	// SkipHooks and Timeout are the options that the delete hooks need, when the component may be long gone. A zero Timeout is the default.
	SkipHooks bool          `json:"skipHooks,omitempty"`
	Timeout   time.Duration `json:"timeout,omitempty"`
	// RestoresNamespace lets repair create the release's namespace again. The options allow that, and nothing else delivers it.
	RestoresNamespace bool `json:"restoresNamespace,omitempty"`
	// StaleDigest says that the repository's index gave another digest for the archive.
	StaleDigest bool     `json:"staleDigest,omitempty"`
	CRDs        CRDState `json:"crds,omitzero"`
	// Progress is that of the install or the upgrade.
	Progress
	Uninstall *Uninstall `json:"uninstall,omitempty"`
}

// Progress is how far a sequence of hooks and objects has got.
type Progress struct {
	// Attempt counts the failures after which the hooks start afresh.
	Attempt int `json:"attempt,omitempty"`
	// Done counts the steps that are done: each hook is one, and so are the objects. Since is when the next began,
	// and Started says that its hook has been made.
	Done    int       `json:"done,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	Started bool      `json:"started,omitempty"`
}

// Next counts a step as done.
func (p *Progress) Next() { p.Done, p.Since, p.Started = p.Done+1, time.Now(), false }

// StartOver has the next try begin with the first hook.
func (p *Progress) StartOver() { p.Attempt, p.Done, p.Started = p.Attempt+1, 0, false }

// RecordRef names the Secret of a revision in a cluster.
func RecordRef(cluster string, release types.NamespacedName, version int) live.Ref {
	ref := coreRef(kindSecret, release.Namespace, recordName(release.Name, version))
	ref.Cluster = cluster
	return ref
}

func recordName(release string, version int) string {
	return fmt.Sprintf("%s%s.v%d", live.HelmRecordPrefix, release, version)
}

// ReadRecord reads the JSON of a Helm release's Secret.
func ReadRecord(encoded []byte) (*Record, error) {
	var secret corev1.Secret
	if err := json.Unmarshal(encoded, &secret); err != nil {
		return nil, err
	}
	r := &Record{packed: secret.Data[keyRelease]}
	if unpack(r.packed, &r.stored) != nil || r.Info == nil || recordName(r.Name, r.Version) != secret.Name {
		return nil, fmt.Errorf("the Secret %s holds no record of a release", secret.Name)
	}
	r.Notes = notesIn(secret.Annotations)
	return r, nil
}

// notesIn reads a record's annotations. Notes that cannot be read are empty, like those of another writer.
func notesIn(annotations map[string]string) (notes Notes) {
	if json.Unmarshal([]byte(annotations[annotationNotes]), &notes) != nil {
		return Notes{}
	}
	return notes
}

// Key names the Helm release.
func (r *Record) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: r.Namespace, Name: r.Name}
}

// Objects returns the objects of the manifest, which excludes the hooks.
func (r *Record) Objects() ([]*unstructured.Unstructured, error) {
	return objectsOf(r.Manifest, r.Key())
}

// Secret returns the record as Helm's storage driver reads it.
func (r *Record) Secret() (secret *unstructured.Unstructured, err error) {
	if r.packed == nil {
		r.packed, err = pack(r.stored)
		if err != nil {
			return nil, err
		}
	}
	key, notes, err := r.NotesAnnotation()
	if err != nil {
		return nil, err
	}
	annotations := map[string]string{key: notes}
	if !r.IsDeployed() && r.Info.Status != common.StatusSuperseded {
		annotations[live.AnnotationReleaseState] = fmt.Sprintf("Helm release %s, revision %d: %s", r.Name, r.Version, r.Info.Description)
	}
	ref := coreRef(kindSecret, r.Namespace, recordName(r.Name, r.Version))
	secret = &unstructured.Unstructured{Object: map[string]any{
		"type": live.ReleaseSecretType, "data": map[string]any{keyRelease: base64.StdEncoding.EncodeToString(r.packed)},
	}}
	secret.SetGroupVersionKind(ref.GVK())
	secret.SetNamespace(ref.Namespace)
	secret.SetName(ref.Name)
	secret.SetLabels(map[string]string{"owner": "helm", "name": r.Name, "status": r.Info.Status.String(), "version": strconv.Itoa(r.Version)})
	secret.SetAnnotations(annotations)
	return secret, nil
}

// IsDeployed reports whether the revision is complete and in service.
func (r *Record) IsDeployed() bool { return r.Info.Status == common.StatusDeployed }

// IsPending reports whether the revision is on its way.
func (r *Record) IsPending() bool { return r.Info.Status.IsPending() }

func (r *Record) isFailed() bool { return r.Info.Status == common.StatusFailed }

// identity is all that another writer's record can be compared by: the chart's name and version, and the values.
func (r *Record) identity() digest { return identityOf(r.Chart, r.Config) }

func identityOf(encodedChart, config json.RawMessage) digest {
	var chart struct {
		Metadata struct{ Name, Version string }
	}
	_ = json.Unmarshal(encodedChart, &chart) // what cannot be read differs from what can
	values, _ := decodeValues(config)
	return digestOf(chart, values)
}

// Waiting marks the revision as pending, and says what it waits for. The text reaches the Application's status.
func (r *Record) Waiting(what string) {
	switch {
	case r.Notes.RollbackTo > 0:
		r.setStatus(common.StatusPendingRollback, what)
	case r.Notes.Upgrade:
		r.setStatus(common.StatusPendingUpgrade, what)
	default:
		r.setStatus(common.StatusPendingInstall, what)
	}
}

// Fail marks the revision as failed. The text reaches the Application's status.
func (r *Record) Fail(why string) { r.setStatus(common.StatusFailed, why) }

// Complete marks the revision as deployed.
func (r *Record) Complete() {
	switch {
	case r.Notes.RollbackTo > 0:
		r.setStatus(common.StatusDeployed, fmt.Sprintf("Rollback to %d", r.Notes.RollbackTo))
	case r.Notes.Upgrade:
		r.setStatus(common.StatusDeployed, "Upgrade complete")
	default:
		r.setStatus(common.StatusDeployed, "Install complete")
	}
}

// Supersede marks the revision as superseded by a later one.
func (r *Record) Supersede() {
	if r.IsDeployed() {
		r.setStatus(common.StatusSuperseded, r.Info.Description)
	} else if r.IsPending() {
		r.Fail("a later revision took its place")
	}
}

func (r *Record) setStatus(status common.Status, description string) {
	if r.Info.Status != status || r.Info.Description != description {
		r.SetStatus(status, description)
		r.packed = nil
	}
}

// pack gives the base64 of the gzip of the JSON.
func pack(value any) ([]byte, error) {
	var buffer bytes.Buffer
	zipped := gzip.NewWriter(&buffer)
	err := errors.Join(json.NewEncoder(zipped).Encode(value), zipped.Close())
	return base64.StdEncoding.AppendEncode(nil, buffer.Bytes()), err
}

func unpack(packed []byte, value any) error {
	zipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(packed)))
	if err != nil {
		return err
	}
	encoded, err := sizeLimit{bytes: recordBytes}.read(zipped)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, value)
}
