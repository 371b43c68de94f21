package tracker

import (
	"net/url"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/live"
)

const notesPrefix = oam.MizzenDomain + "?"

// Notes are what Mizzen records of an object beyond KubeVela's format. They rest in the entry's fieldPath,
// which the CRD has and vela-core ignores.
type Notes struct {
	// Namespace and ReplicaKey are those of the placement. Namespace is empty for the Application's own.
	Namespace, ReplicaKey string
	// Sensitive says that the manifest may hold a value from a Secret, and so rests in a companion.
	Sensitive bool
}

// NotesOf reads an entry's notes.
func NotesOf(entry v1beta1.ManagedResource) Notes {
	query, noted := strings.CutPrefix(entry.FieldPath, notesPrefix)
	if !noted {
		return Notes{}
	}
	values, _ := url.ParseQuery(query) // what can be read is used
	return Notes{Namespace: values.Get("namespace"), ReplicaKey: values.Get("replicaKey"), Sensitive: values.Has("sensitive")}
}

// FieldPath returns the stored form of the notes.
func (n Notes) FieldPath() string {
	if n == (Notes{}) {
		return ""
	}
	values := url.Values{}
	if n.Namespace != "" {
		values.Set("namespace", n.Namespace)
	}
	if n.ReplicaKey != "" {
		values.Set("replicaKey", n.ReplicaKey)
	}
	if n.Sensitive {
		values.Set("sensitive", "true")
	}
	return notesPrefix + values.Encode()
}

// HasCompanion reports whether an entry's manifest rests in a companion Secret.
func HasCompanion(entry v1beta1.ManagedResource) bool {
	return entry.Raw == nil && (KeyOf(entry).IsSecret() || NotesOf(entry).Sensitive)
}

// Author is one object as one trait of one placed component renders it. A tracker has one entry for each.
type Author struct {
	live.Key
	component, trait, namespace, replicaKey string
}

// AuthorOf identifies an entry.
func AuthorOf(entry v1beta1.ManagedResource) Author {
	notes := NotesOf(entry)
	return Author{KeyOf(entry), entry.Component, entry.Trait, notes.Namespace, notes.ReplicaKey}
}
