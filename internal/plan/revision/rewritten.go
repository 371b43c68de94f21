package revision

import (
	"encoding/json"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/render"
)

// A snapshot that scoped policies had a part in has these annotations on its Application, since its format has no other place.
const (
	annotationWritten = "mizzen.dev/written-spec"
	annotationCustom  = "mizzen.dev/custom-context"
)

// Origin is what a revision keeps of a rewrite, beside the rewritten spec.
type Origin struct {
	// Written is a hash of the spec as the user wrote it. It is empty if no policy ran, or if vela-core made the revision.
	Written string
	// Custom is context.custom as JSON, or empty.
	Custom string
}

// OriginOf returns what Record has put into a snapshot.
func OriginOf(snapshot *v1beta1.Snapshot) Origin {
	return Origin{Written: snapshot.Application.Annotations[annotationWritten], Custom: snapshot.Application.Annotations[annotationCustom]}
}

// newOrigin returns the origin of what policies made of a written spec.
func newOrigin(written *v1beta1.ApplicationSpec, custom map[string]json.RawMessage) (origin Origin, err error) {
	origin.Written, err = Hash(&v1beta1.Snapshot{Application: v1beta1.Application{Spec: *written}})
	if err == nil {
		origin.Custom, err = encodeCustom(custom)
	}
	return origin, err
}

func encodeCustom(custom map[string]json.RawMessage) (string, error) {
	if len(custom) == 0 {
		return "", nil
	}
	encoded, err := json.Marshal(custom)
	return string(encoded), err
}

// Record adds the origin and the policies' definitions to a snapshot.
func (o Origin) Record(snapshot *v1beta1.Snapshot, policies []render.ScopedPolicy) {
	metav1.SetMetaDataAnnotation(&snapshot.Application.ObjectMeta, annotationWritten, o.Written)
	if o.Custom != "" {
		metav1.SetMetaDataAnnotation(&snapshot.Application.ObjectMeta, annotationCustom, o.Custom)
	}
	definitions := map[string]*v1beta1.PolicyDefinition{}
	maps.Copy(definitions, snapshot.PolicyDefinitions)
	snapshot.PolicyDefinitions, snapshot.PolicyVersions = definitions, map[string]v1beta1.PolicyVersion{}
	for _, policy := range policies {
		// The definition that has run replaces today's, whose update may be held. A pin may be filed under its bare name.
		key := policy.Type
		if definitions[key] == nil && definitions[withoutPin(key)] != nil {
			key = withoutPin(key)
		}
		definitions[key], snapshot.PolicyVersions[policy.VersionKey()] = policy.Definition, policy.Version
	}
}

// WasMadeFrom reports whether the revision is known to stem from that spec, as the user wrote it.
func (r *Revision) WasMadeFrom(written *v1beta1.ApplicationSpec) bool {
	held := OriginOf(r.Snapshot).Written
	if held == "" {
		return SameSpec(&r.Snapshot.Application.Spec, written)
	}
	origin, err := newOrigin(written, nil)
	return err == nil && origin.Written == held
}

// Custom returns context.custom for the revision's templates, or nil.
func (r *Revision) Custom() json.RawMessage {
	origin := OriginOf(r.Snapshot)
	if origin.Written == "" {
		origin = r.assumedOrigin
	}
	if origin.Custom == "" {
		return nil
	}
	return json.RawMessage(origin.Custom)
}
