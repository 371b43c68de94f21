package tracker

import (
	"net/url"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
)

const notesPrefix = oam.MizzenDomain + "?"

// Notes are what Mizzen records of an object beyond KubeVela's format. They rest in the entry's fieldPath,
// which the CRD has and vela-core ignores.
type Notes struct {
	// Namespace and ReplicaKey are those of the placement. Namespace is empty for the Application's own.
	Namespace, ReplicaKey string
	// Cluster is that of the placement, unless both it and the object are local. A label can send an object to another.
	Cluster string
	// Sensitive says that the manifest may hold a value from a Secret, and so rests in a companion.
	Sensitive bool
	// Adopted says that the object existed before the run took it over.
	Adopted bool
	// Spared stands for the entry's deleted mark where the object may live on. vela-core deletes whatever has that mark.
	Spared bool
	// Release is the Helm release that the object is part of, as namespace/name.
	Release string
	// Listed says that the object is tracked only to be cleaned up. It has no manifest, and no part in health.
	Listed bool
	// Digest is a keyed hash of what the companion holds or, for a Helm release's record, of its manifest and hooks.
	Digest string
	Marks
}

// Marks are what the policies said of an object when it was recorded. They hold even after the policies have gone.
type Marks struct {
	ReadOnly, Shared, Protected bool
	// Lasting says that the object outlives its revision, and so is in the root tracker too.
	Lasting bool
	// Hash stands in for a manifest that is not recorded. Expires says that it was of a Job with a time to live.
	Hash    string
	Expires bool
	// Output and TraitIndex say which output the object is, where its labels are another's.
	Output, TraitIndex string
}

func (n *Notes) texts() map[string]*string {
	return map[string]*string{
		"cluster": &n.Cluster, "digest": &n.Digest,
		"namespace": &n.Namespace, "replicaKey": &n.ReplicaKey, "hash": &n.Hash, "output": &n.Output, "traitIndex": &n.TraitIndex, "release": &n.Release,
	}
}

func (n *Notes) switches() map[string]*bool {
	return map[string]*bool{
		"sensitive": &n.Sensitive, "adopted": &n.Adopted, "spared": &n.Spared, "readOnly": &n.ReadOnly,
		"shared": &n.Shared, "protected": &n.Protected, "lasting": &n.Lasting, "expires": &n.Expires, "listed": &n.Listed,
	}
}

// NotesOf reads an entry's notes.
func NotesOf(entry v1beta1.ManagedResource) Notes {
	query, noted := strings.CutPrefix(entry.FieldPath, notesPrefix)
	if !noted {
		return Notes{}
	}
	values, _ := url.ParseQuery(query) // what can be read is used
	var notes Notes
	for name, text := range notes.texts() {
		*text = values.Get(name)
	}
	for name, on := range notes.switches() {
		*on = values.Has(name)
	}
	return notes
}

// FieldPath returns the stored form of the notes.
func (n *Notes) FieldPath() string {
	if *n == (Notes{}) {
		return ""
	}
	values := url.Values{}
	for name, text := range n.texts() {
		if *text != "" {
			values.Set(name, *text)
		}
	}
	for name, on := range n.switches() {
		if *on {
			values.Set(name, "true")
		}
	}
	return notesPrefix + values.Encode()
}

// IsNoted reports whether an entry has notes from the run that made it. vela-core makes none, and a digest is added to its entries later.
func IsNoted(entry v1beta1.ManagedResource) bool {
	if entry.FieldPath == "" {
		return false
	}
	notes := NotesOf(entry)
	return notes != Notes{Digest: notes.Digest}
}

// HasCompanion reports whether an entry's manifest rests in a companion Secret.
func HasCompanion(entry v1beta1.ManagedResource) bool {
	if entry.Raw != nil {
		return false
	}
	notes := NotesOf(entry)
	return notes.Hash == "" && !notes.Listed && (KeyOf(entry).IsSecret() || notes.Sensitive)
}

// Author is one object as one trait of one placed component renders it. A tracker has one entry for each.
type Author struct {
	live.Key
	component, trait, cluster, namespace, replicaKey string
}

// AuthorOf identifies an entry.
func AuthorOf(entry v1beta1.ManagedResource) Author {
	notes := NotesOf(entry)
	return Author{KeyOf(entry), entry.Component, entry.Trait, notes.Cluster, notes.Namespace, notes.ReplicaKey}
}
