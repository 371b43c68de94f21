package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/version"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
)

// templateContext builds "context". A field that a template cannot read is not even encoded:
// otherwise every component would pay for all the others, and no two requests would be equal.
type templateContext struct {
	in         *Input
	properties json.RawMessage
}

func (c templateContext) forComponent(reads *cueeval.Reads) (map[string]json.RawMessage, error) {
	context, err := c.shared(reads)
	if err != nil {
		return nil, err
	}
	if live := reads.Field("output").Select(c.in.LiveWorkload); live != nil {
		context["output"] = live
	}
	return context, nil
}

func (c templateContext) forTrait(reads *cueeval.Reads) (map[string]json.RawMessage, error) {
	context, err := c.shared(reads)
	if err != nil {
		return nil, err
	}
	if reads.Field("componentType") != nil {
		context["componentType"], err = json.Marshal(ExposedType(c.in.Component.Type))
		if err != nil {
			return nil, err
		}
	}
	if status := reads.Field("output").Field("status"); status != nil && len(c.in.LiveWorkload) > 0 {
		var live map[string]json.RawMessage
		if err := json.Unmarshal(c.in.LiveWorkload, &live); err != nil {
			return nil, fmt.Errorf("reading the live workload: %w", err)
		}
		if selected := status.Select(live["status"]); selected != nil {
			context["output"] = cueeval.Object(map[string]json.RawMessage{"status": selected})
		}
	}
	return context, nil
}

func (c templateContext) shared(reads *cueeval.Reads) (map[string]json.RawMessage, error) {
	in, app := c.in, c.in.Application
	values := map[string]any{
		"name":           in.Component.Name,
		"namespace":      cmp.Or(in.Placement.Namespace, app.Namespace),
		"appName":        app.Name,
		"appRevision":    in.Revision.Name,
		"appRevisionNum": in.Revision.Revision,
		"appLabels":      orEmpty(oam.WithoutBookkeeping(app.Labels)),
		"appAnnotations": orEmpty(oam.WithoutBookkeeping(app.Annotations)),
		"publishVersion": app.Annotations[oam.AnnotationPublishVersion],
		"workflowName":   app.Annotations[oam.AnnotationWorkflowName],
		"cluster":        cmp.Or(in.Placement.Cluster, oam.LocalCluster),
		"clusterVersion": newClusterVersion(in.ClusterVersion),
		"replicaKey":     in.Placement.ReplicaKey,
		"components":     app.Spec.Components,
	}
	if c.properties != nil {
		values["parameter"] = c.properties
	}
	if reads.Field("revision") != nil {
		revision, err := componentRevision(in.Component)
		if err == nil && in.Sensitive && in.KeyedHash != nil {
			revision, err = in.KeyedHash("context.revision", revision)
		}
		if err != nil {
			return nil, fmt.Errorf("computing context.revision: %w", err)
		}
		values["revision"] = revision
	}
	if in.Custom != nil {
		values["custom"] = in.Custom
	}
	return encodeContext(values, reads)
}

func encodeContext(values map[string]any, reads *cueeval.Reads) (map[string]json.RawMessage, error) {
	context := map[string]json.RawMessage{}
	for name, value := range values {
		if read := reads.Field(name); read != nil {
			data, err := json.Marshal(value)
			if err != nil {
				return nil, fmt.Errorf("encoding context.%s: %w", name, err)
			}
			context[name] = read.Select(data)
		}
	}
	return context, nil
}

func orEmpty(m map[string]string) map[string]string {
	if m == nil {
		return map[string]string{}
	}
	return m
}

type clusterVersion struct {
	GitVersion string `json:"gitVersion"`
	Major      string `json:"major"`
	Minor      int    `json:"minor"`
	Platform   string `json:"platform"`
}

func newClusterVersion(v version.Info) clusterVersion {
	// Hosted clusters report a minor version such as "27+". An unknown one is 0.
	minor, _ := strconv.Atoi(strings.TrimFunc(v.Minor, func(r rune) bool { return !unicode.IsDigit(r) }))
	return clusterVersion{GitVersion: v.GitVersion, Major: v.Major, Minor: minor, Platform: v.Platform}
}
