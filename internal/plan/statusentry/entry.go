// Package statusentry keeps typed values in status.policy, the one free-form field of KubeVela's status. So they need no change to
// the CRD, and survive a time under vela-core.
package statusentry

import (
	"bytes"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// Entry is the name and the type of an item of status.policy that holds a T.
type Entry[T any] string

func (e Entry[T]) is(item v1beta1.PolicyStatus) bool { return item.Type == string(e) }

// In returns the value, which is zero if there is none or it cannot be read.
func (e Entry[T]) In(status *v1beta1.ApplicationStatus) (value T) {
	i := slices.IndexFunc(status.Policy, e.is)
	if i < 0 || status.Policy[i].Status == nil || json.Unmarshal(status.Policy[i].Status.Raw, &value) != nil {
		return *new(T)
	}
	return value
}

// Set stores the value, or removes the item for one that encodes as the zero value does. An equal value is left as the server
// spelt it, so that it causes no write. The list that status had is not modified.
func (e Entry[T]) Set(status *v1beta1.ApplicationStatus, value T) {
	i, raw := slices.IndexFunc(status.Policy, e.is), encode(value)
	item := v1beta1.PolicyStatus{Name: string(e), Type: string(e), Status: &runtime.RawExtension{Raw: raw}}
	switch isZero := bytes.Equal(raw, encode(*new(T))); {
	case isZero && i >= 0:
		status.Policy = slices.DeleteFunc(slices.Clone(status.Policy), e.is)
	case isZero, bytes.Equal(raw, encode(e.In(status))):
	case i < 0:
		status.Policy = append(slices.Clip(status.Policy), item)
	default:
		status.Policy = slices.Concat(status.Policy[:i], []v1beta1.PolicyStatus{item}, status.Policy[i+1:])
	}
}

// Remove takes the item out of status.
func (e Entry[T]) Remove(status *v1beta1.ApplicationStatus) { e.Set(status, *new(T)) }

func encode[T any](value T) []byte {
	raw, _ := json.Marshal(value) // the values are plain structs
	return raw
}
