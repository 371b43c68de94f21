package codec

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"runtime"
	"sync"
	"weak"

	"github.com/tidwall/gjson"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// DecodeSnapshot is Decode for a revision. Definitions are most of a snapshot, and most snapshots have the same ones, so each is
// decoded once and shared. They must not be changed. ownBytes is the size of the JSON of all else.
func DecodeSnapshot(compression v1beta1.Compression, limit int64) (snapshot *v1beta1.Snapshot, ownBytes int, err error) {
	snapshot = &v1beta1.Snapshot{}
	err = unpack(compression, limit, func(own []byte) (err error) {
		if whole := gjson.ParseBytes(own); whole.IsObject() && gjson.Valid(whole.Raw) {
			own, err = takeDefinitions(whole, &snapshot.Definitions)
		}
		ownBytes = len(own)
		return cmp.Or(err, json.Unmarshal(own, snapshot))
	})
	if err != nil {
		return nil, 0, err
	}
	return snapshot, ownBytes, nil
}

// ShareDefinitions replaces those of a plain revision with the ones that DecodeSnapshot gives. It changes no definition.
func ShareDefinitions(d *v1beta1.Definitions) {
	components.shareAll(d.ComponentDefinitions)
	workloads.shareAll(d.WorkloadDefinitions)
	traits.shareAll(d.TraitDefinitions)
	policies.shareAll(d.PolicyDefinitions)
	steps.shareAll(d.WorkflowStepDefinitions)
}

// takeDefinitions decodes the definitions of a snapshot, and returns its JSON without them.
func takeDefinitions(snapshot gjson.Result, into *v1beta1.Definitions) (rest []byte, err error) {
	rest = []byte{'{'}
	for name, value := range snapshot.ForEach {
		switch name.Str {
		case "componentDefinitions":
			into.ComponentDefinitions, err = components.decodeAll(value)
		case "workloadDefinitions":
			into.WorkloadDefinitions, err = workloads.decodeAll(value)
		case "traitDefinitions":
			into.TraitDefinitions, err = traits.decodeAll(value)
		case "policyDefinitions":
			into.PolicyDefinitions, err = policies.decodeAll(value)
		case "workflowStepDefinitions":
			into.WorkflowStepDefinitions, err = steps.decodeAll(value)
		default:
			if len(rest) > 1 {
				rest = append(rest, ',')
			}
			rest = append(append(append(rest, name.Raw...), ':'), value.Raw...)
		}
		if err != nil {
			break
		}
	}
	return append(rest, '}'), err
}

var (
	components sharedDefinitions[v1beta1.ComponentDefinition]
	workloads  sharedDefinitions[v1beta1.WorkloadDefinition]
	traits     sharedDefinitions[v1beta1.TraitDefinition]
	policies   sharedDefinitions[v1beta1.PolicyDefinition]
	steps      sharedDefinitions[v1beta1.WorkflowStepDefinition]
)

// sharedDefinitions finds decoded definitions by the digest of their JSON, for as long as any snapshot has them.
type sharedDefinitions[D any] struct {
	byDigest sync.Map
	// pointers has the values of byDigest as its keys.
	pointers sync.Map
}

func (s *sharedDefinitions[D]) shareAll(byName map[string]*D) {
	for name, definition := range byName {
		if _, isShared := s.pointers.Load(weak.Make(definition)); isShared || definition == nil {
			continue
		}
		if text, err := json.Marshal(definition); err == nil {
			digest := sha256.Sum256(text)
			byName[name] = s.find(digest)
			if byName[name] == nil {
				byName[name] = s.add(digest, definition)
			}
		}
	}
}

func (s *sharedDefinitions[D]) decodeAll(byName gjson.Result) (all map[string]*D, err error) {
	if !byName.IsObject() {
		err = json.Unmarshal([]byte(byName.Raw), &all) // null is no map, and all else an error
		return all, err
	}
	all = map[string]*D{}
	for quoted, value := range byName.ForEach {
		var name string // gjson's own would keep the whole snapshot's text in memory
		if err := json.Unmarshal([]byte(quoted.Raw), &name); err != nil {
			return nil, err
		}
		all[name], err = s.decode([]byte(value.Raw))
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s *sharedDefinitions[D]) decode(text []byte) (*D, error) {
	digest := sha256.Sum256(text)
	definition := s.find(digest)
	if definition != nil {
		return definition, nil
	}
	if err := json.Unmarshal(text, &definition); err != nil || definition == nil {
		return nil, err
	}
	return s.add(digest, definition), nil
}

func (s *sharedDefinitions[D]) find(digest [sha256.Size]byte) *D {
	if known, found := s.byDigest.Load(digest); found {
		return known.(weak.Pointer[D]).Value()
	}
	return nil
}

func (s *sharedDefinitions[D]) add(digest [sha256.Size]byte, definition *D) *D {
	pointer := weak.Make(definition)
	s.byDigest.Store(digest, pointer)
	s.pointers.Store(pointer, nil)
	runtime.AddCleanup(definition, func(gone weak.Pointer[D]) {
		s.byDigest.CompareAndDelete(digest, gone)
		s.pointers.Delete(gone)
	}, pointer)
	return definition
}
