package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

// The policies that govern how objects are written, kept and deleted.
const (
	TypeApplyOnce      = "apply-once"
	TypeGarbageCollect = "garbage-collect"
	TypeReadOnly       = "read-only"
	TypeResourceUpdate = "resource-update"
	TypeSharedResource = "shared-resource"
	TypeTakeOver       = "take-over"
)

// Rules is what those policies and release ask for, merged: lists are joined, true beats false, and else the first value counts.
type Rules struct {
	Release Release
	// RevisionLimit, if set, is how many revisions are kept beside the latest.
	RevisionLimit *int
	// KeepLegacy keeps the objects of earlier runs. ContinueOnFailure prunes them after a failed run too.
	KeepLegacy, ContinueOnFailure bool
	// ByDependency removes a component's objects only after those of its dependents.
	ByDependency bool

	// DeletionBlocker is the error in a policy that may be meant to protect objects from deletion. While it is set, nothing may be
	// deleted.
	DeletionBlocker error

	onceEnabled, mayBeReadOnly bool
	once                       []onceRule
	gc                         []gcRule
	update                     []updateRule
	readOnly, shared, takeOver []rule
}

// RulesOf reads an Application's policies and labels. After an error the result still has all that could be read, and where the
// intent is unclear it keeps objects.
func RulesOf(policies []v1beta1.ApplicationPolicy, labels map[string]string) (*Rules, error) {
	r := &Rules{}
	_, isAddon := labels[oam.LabelAddon]
	r.onceEnabled = isAddon && !slices.ContainsFunc(policies, func(p v1beta1.ApplicationPolicy) bool { return p.Type == TypeApplyOnce })
	var faults error
	r.Release, faults = ReleaseOf(policies)
	if faults != nil {
		r.Release.DeletionProtection = true // it may be what was misspelt
	}
	for _, policy := range policies {
		properties := r.propertiesFor(policy.Type)
		if properties == nil || policy.Properties == nil || len(policy.Properties.Raw) == 0 {
			continue
		}
		blame := func(err error) error { return fmt.Errorf("policy %q: %w", cmp.Or(policy.Name, policy.Type), err) }
		unknown, err := decodeLeniently(policy.Properties.Raw, properties)
		unknownValue, fault := properties.addTo(r)
		unknown, err = cmp.Or(unknown, unknownValue), cmp.Or(err, fault)
		// Check refuses an unknown property or value, but only when a run starts. For a run that has finished, the mistake must
		// still not get an object deleted.
		if mistake := cmp.Or(err, unknown); mistake != nil && (policy.Type == TypeGarbageCollect || policy.Type == TypeReadOnly) {
			r.DeletionBlocker, r.mayBeReadOnly = cmp.Or(r.DeletionBlocker, blame(mistake)), r.mayBeReadOnly || policy.Type == TypeReadOnly
		}
		if err != nil {
			faults = errors.Join(faults, blame(err))
		}
	}
	return r, faults
}

// ruleProperties are those of one policy, ready to be decoded into.
type ruleProperties interface {
	addTo(*Rules) (unknown, fault error)
}

func (r *Rules) propertiesFor(policyType string) ruleProperties {
	switch policyType {
	case TypeApplyOnce:
		return &onceProperties{}
	case TypeGarbageCollect:
		return &gcProperties{}
	case TypeResourceUpdate:
		return &updateProperties{}
	case TypeReadOnly:
		return &plainProperties{into: &r.readOnly}
	case TypeSharedResource:
		return &plainProperties{into: &r.shared}
	case TypeTakeOver:
		return &plainProperties{into: &r.takeOver}
	default:
		return nil
	}
}

// decodeLeniently fills in all that it can. Like vela-core, it does not mind the case of a name.
func decodeLeniently(raw []byte, into any) (unknown, err error) {
	err = json.Unmarshal(raw, into)
	if err != nil {
		if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
			field := strings.ReplaceAll(cmp.Or(wrong.Field, "properties"), ".rule.", ".") // the decoder names embedded structs too
			err = fmt.Errorf("%s: expected %s, got %s", field, describeType(wrong.Type), wrong.Value)
		}
		return nil, err
	}
	strict := json.NewDecoder(bytes.NewReader(raw))
	strict.DisallowUnknownFields()
	unknown = strict.Decode(into)
	if unknown != nil {
		unknown = errors.New(strings.Replace(unknown.Error(), "json: unknown field", "unknown property", 1))
	}
	return unknown, nil
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Slice:
		return "a list"
	case reflect.Struct:
		return "an object"
	default:
		return t.Kind().String()
	}
}
