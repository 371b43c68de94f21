package apply

import (
	"context"
	"reflect"
	"slices"

	"github.com/tidwall/gjson"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/objcache"
)

// releaseMark is a label or an annotation that every release changes on every object.
type releaseMark struct{ section, key string }

var releaseMarks = []releaseMark{
	{"labels", oam.LabelRenderHash}, {"labels", oam.LabelAppRevision}, {"labels", oam.LabelAppRevisionHash}, {"annotations", oam.AnnotationPublishVersion},
}

func isReleaseMark(path string) bool {
	return slices.ContainsFunc(releaseMarks, func(m releaseMark) bool { return path == "metadata."+m.section+"."+m.key })
}

// isSureToPass reports whether a dry run has nothing to find out.
func (o Options) isSureToPass(ctx context.Context, objects *objcache.Cluster, change *Change) bool {
	return change.onlyRelabels() && o.isJudgedByItsChange(ctx, change) && objects.MayPatch(ctx, change.Manifest.Ref)
}

// isJudgedByItsChange reports whether the server looks only at what a write changes. A whole write also drops what the server
// has filled in, and whoever writes a role or a binding must hold all that it grants.
func (o Options) isJudgedByItsChange(ctx context.Context, change *Change) bool {
	isWhole := o.replaces(change.Manifest) || displacesAuthor(ctx, change)
	return !isWhole && change.Manifest.Ref.Group != rbacv1.GroupName
}

// onlyRelabels reports whether the change does nothing but mark an object with another release: an earlier run has recorded the
// rest of the manifest, the server has taken it, and the object still has it.
func (c *Change) onlyRelabels() bool {
	isPlainUpdate := !c.Creates() && c.body != nil && c.claim == nil && c.byValue == nil && !c.merges
	if !isPlainUpdate || c.current.Owner != c.owner || slices.ContainsFunc(c.Drift, func(path string) bool { return !isReleaseMark(path) }) {
		return false
	}
	// Drift does not list every field that a manifest has gained or lost, such as an empty list.
	hash := gjson.GetBytes(c.current.JSON, "metadata.labels."+gjson.Escape(oam.LabelRenderHash)).Str
	for _, recorded := range c.Manifest.Previous {
		earlier, err := Manifest{Ref: c.Manifest.Ref, JSON: recorded}.body()
		if err != nil || metadataOf(earlier, "labels", oam.LabelRenderHash) != hash {
			continue
		}
		wanted, err := c.Manifest.body()
		return err == nil && reflect.DeepEqual(withoutReleaseMarks(earlier), withoutReleaseMarks(wanted))
	}
	return false
}

// withoutReleaseMarks takes over its argument.
func withoutReleaseMarks(body *unstructured.Unstructured) map[string]any {
	for _, mark := range releaseMarks {
		unstructured.RemoveNestedField(body.Object, "metadata", mark.section, mark.key)
	}
	return body.Object
}
