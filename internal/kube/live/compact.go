package live

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"

	"mizzen.dev/mizzen/api/oam"
)

// sortedLevels bounds the cost of sorting, which scans each level anew. Only custom resources go deeper, and those come sorted.
const sortedLevels = 32

// annotationDeploymentRevision is written with a Deployment's status.
const annotationDeploymentRevision = "deployment.kubernetes.io/revision"

var fingerprintSeed = maphash.MakeSeed()

// Compact turns a server's answer into an Object.
func Compact(full *unstructured.Unstructured) (*Object, error) {
	encoded, err := json.Marshal(full.Object)
	if err != nil {
		return nil, fmt.Errorf("encoding %s: %w", RefOf(full), err)
	}
	return Parse(encoded)
}

// Parse is Compact for JSON. It builds no tree, which would cost ten times as much.
func Parse(encoded []byte) (*Object, error) {
	whole := gjson.ParseBytes(encoded)
	if !whole.IsObject() || !gjson.Valid(whole.Raw) {
		return nil, errors.New("the server's answer is not a JSON object")
	}
	top := propertiesOf(whole)
	metadata := propertiesOf(top.get("metadata"))
	labels, annotations := propertiesOf(metadata.get("labels")), propertiesOf(metadata.get("annotations"))
	object := &Object{
		NamespacedName:  types.NamespacedName{Namespace: metadata.text("namespace"), Name: metadata.text("name")},
		UID:             types.UID(metadata.text("uid")),
		ResourceVersion: metadata.text("resourceVersion"),
		Deleting:        metadata.text("deletionTimestamp") != "",
		Owner:           ownerIn(labels.text),
		SharedBy:        parseSharers(annotations.text(oam.AnnotationSharedBy)),
		OutputKey:       labels.text(oam.LabelTraitResource),
		TraitIndex:      annotations.text(oam.AnnotationTraitIndex),
		Dropped:         annotations.text(AnnotationDropped),
	}
	object.Helm = helmMarks(top.text("type") == ReleaseSecretType, object.Namespace, labels.text, annotations.text)
	if top.get("kind").Str == "Job" && top.get("apiVersion").Str == "batch/v1" {
		object.Job = jobEnd(top.get("spec"), top.get("status"))
	}
	object.readManagers(metadata.get("managedFields"), top.get("apiVersion").Str)

	annotations = annotations.without(oam.AnnotationLastApplied, corev1.LastAppliedConfigAnnotation)
	metadata.replace("annotations", annotations)
	metadata = metadata.without("managedFields")
	top.replace("metadata", metadata)
	object.fingerprint = object.fingerprintOf(top, metadata, annotations)
	object.JSON = slices.Clone(top.appendTo(make([]byte, 0, len(encoded)), sortedLevels)) // no larger than need be, since it is kept
	return object, nil
}

// fingerprintOf takes in the managed fields, since drift is found from those too.
func (o *Object) fingerprintOf(top, metadata, annotations properties) uint64 {
	if len(o.OurFields) == 0 {
		return 0
	}
	var hash maphash.Hash
	hash.SetSeed(fingerprintSeed)
	top.addTo(&hash, "metadata", "status")
	metadata.addTo(&hash, "resourceVersion", "annotations")
	annotations.addTo(&hash, annotationDeploymentRevision)
	for _, owned := range [][][]byte{o.OurFields, o.OtherFields} {
		for _, document := range owned {
			_, _ = hash.Write(document) // it never fails
		}
		_ = hash.WriteByte(0)
	}
	maphash.WriteComparable(&hash, [2]bool{o.ClientSide, o.ByKubeVela})
	return hash.Sum64()
}

func (o *Object) readManagers(entries gjson.Result, apiVersion string) {
	var latest string
	for _, element := range entries.Array() {
		entry := propertiesOf(element)
		if version := entry.get("apiVersion").Str; version != apiVersion && version != "" && !slices.Contains(o.OtherVersions, version) {
			o.OtherVersions = append(o.OtherVersions, strings.Clone(version))
		}
		switch manager, subresource := entry.text("manager"), entry.text("subresource"); {
		case subresource == "status":
		case subresource == "" && (manager == oam.FieldManager || manager == KubeVelaManager):
			if document := entry.get("fieldsV1"); document.Exists() {
				o.OurFields = append(o.OurFields, sharedDocument(document.Raw))
			}
			o.ClientSide = o.ClientSide || entry.text("operation") != string(metav1.ManagedFieldsOperationApply)
			o.ByKubeVela = o.ByKubeVela || manager == KubeVelaManager
		default:
			if document := entry.get("fieldsV1"); document.Exists() {
				o.OtherFields = append(o.OtherFields, []byte(document.Raw))
			}
			if entry.text("time") >= latest {
				latest, o.LastOtherManager = entry.text("time"), manager
			}
		}
	}
}

// documents has the managed fields that were seen last. They name fields and no values, so many objects of a kind have the same.
var documents = lru.New(256)

const maxSharedDocumentBytes = 4 << 10

// sharedDocument returns a copy of text, which may be that of other Objects too.
func sharedDocument(text string) []byte {
	if len(text) > maxSharedDocumentBytes {
		return []byte(text)
	}
	if known, found := documents.Get(text); found {
		return known.([]byte)
	}
	document := []byte(text)
	documents.Add(strings.Clone(text), document)
	return document
}

// properties are those of a JSON object, sorted by name. Templates can see the order, and under vela-core it is this one.
type properties []property

// property has its name as text, and its name and value as JSON.
type property struct{ name, quoted, value string }

func propertiesOf(object gjson.Result) (all properties) {
	if !object.IsObject() {
		return nil
	}
	all = make(properties, 0, 8)
	object.ForEach(func(name, value gjson.Result) bool {
		all = append(all, property{name.Str, name.Raw, value.Raw})
		return true
	})
	slices.SortFunc(all, func(a, b property) int { return strings.Compare(a.name, b.name) })
	return all
}

func (m properties) index(name string) int {
	return slices.IndexFunc(m, func(each property) bool { return each.name == name })
}

func (m properties) get(name string) gjson.Result {
	if i := m.index(name); i >= 0 {
		return gjson.Parse(m[i].value)
	}
	return gjson.Result{}
}

// text returns a copy, which does not keep the whole answer in memory.
func (m properties) text(name string) string { return strings.Clone(m.get(name).Str) }

func (m properties) without(names ...string) properties {
	return slices.DeleteFunc(m, func(each property) bool { return slices.Contains(names, each.name) })
}

// replace does nothing for the properties of what is absent or null.
func (m properties) replace(name string, with properties) {
	if i := m.index(name); i >= 0 && with != nil {
		m[i].value = string(with.appendTo(nil, 0))
	}
}

func (m properties) addTo(hash *maphash.Hash, except ...string) {
	for _, each := range m {
		if !slices.Contains(except, each.name) {
			maphash.WriteComparable(hash, each)
		}
	}
	_ = hash.WriteByte(0) // it never fails
}

func (m properties) appendTo(out []byte, levels int) []byte {
	out = append(out, '{')
	for i, each := range m {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendSorted(append(append(out, each.quoted...), ':'), gjson.Parse(each.value), levels)
	}
	return append(out, '}')
}

func appendSorted(out []byte, value gjson.Result, levels int) []byte {
	switch {
	case levels == 0:
		return append(out, value.Raw...)
	case value.IsObject():
		return propertiesOf(value).appendTo(out, levels-1)
	case value.IsArray():
		out = append(out, '[')
		value.ForEach(func(index, element gjson.Result) bool {
			if index.Num > 0 {
				out = append(out, ',')
			}
			out = appendSorted(out, element, levels-1)
			return true
		})
		return append(out, ']')
	default:
		return append(out, value.Raw...)
	}
}
