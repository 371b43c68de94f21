package health

import (
	"encoding/json"

	"github.com/tidwall/gjson"
	"k8s.io/utils/lru"
)

const (
	// largeObjectBytes is the size from which finding an object's status costs much more than looking it up in a cache.
	largeObjectBytes = 8 << 10
	// cachedObjects bounds that cache to a few MiB.
	cachedObjects = 8192
)

// objectCondition is an entry of context.conditions. It has only fields that redact keeps, so it never holds a secret.
type objectCondition struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Type   string `json:"type"`
	Status string `json:"status"`
}

// conditionReader lists the conditions of objects. The status is at the end of an object's JSON, so the reader remembers the
// conditions of large objects, such as CRDs, until they change.
type conditionReader struct {
	cache *lru.Cache
}

type objectVersion struct{ uid, resourceVersion string }

func newConditionReader() conditionReader {
	return conditionReader{cache: lru.New(cachedObjects)}
}

func (r conditionReader) list(objects []Object) []objectCondition {
	all := []objectCondition{}
	for _, o := range objects {
		all = append(all, r.read(o.JSON)...)
	}
	return all
}

func (r conditionReader) read(object json.RawMessage) []objectCondition {
	if startsWithData(object) {
		return nil
	}
	if len(object) < largeObjectBytes {
		return conditionsOf(object)
	}
	version := objectVersion{gjson.GetBytes(object, "metadata.uid").Str, gjson.GetBytes(object, "metadata.resourceVersion").Str}
	if version.uid == "" || version.resourceVersion == "" { // some aggregated APIs keep neither
		return conditionsOf(object)
	}
	cached, _ := r.cache.Get(version)
	conditions, found := cached.([]objectCondition)
	if !found {
		conditions = conditionsOf(object)
		r.cache.Add(version, conditions)
	}
	return conditions
}

func conditionsOf(object json.RawMessage) []objectCondition {
	list := gjson.GetBytes(object, "status.conditions")
	if !list.IsArray() {
		return nil
	}
	kind, name := gjson.GetBytes(object, "kind").Str, gjson.GetBytes(object, "metadata.name").Str
	var conditions []objectCondition
	for _, c := range list.Array() {
		conditions = append(conditions, objectCondition{Kind: kind, Name: name, Type: c.Get("type").Str, Status: c.Get("status").Str})
	}
	return conditions
}
