package apply

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// KindFilter says which kinds Applications may write. The zero value allows all.
type KindFilter struct {
	onlyListed bool
	listed     []schema.GroupVersionKind
}

// ParseKindFilter reads whitelist:Deployment.v1.apps,Secret.v1, or the same with blacklist.
// A list with neither prefix is a whitelist, and empty text allows all kinds.
func ParseKindFilter(text string) (KindFilter, error) {
	if text == "" {
		return KindFilter{}, nil
	}
	mode, list, hasMode := strings.Cut(text, ":")
	if !hasMode {
		mode, list = "whitelist", text
	}
	if mode != "whitelist" && mode != "blacklist" {
		return KindFilter{}, fmt.Errorf("%q is neither whitelist nor blacklist", mode)
	}
	filter := KindFilter{onlyListed: mode == "whitelist"}
	for entry := range strings.SplitSeq(list, ",") {
		kind, rest, _ := strings.Cut(strings.TrimSpace(entry), ".")
		version, group, _ := strings.Cut(rest, ".")
		if kind == "" || version == "" {
			return KindFilter{}, fmt.Errorf("%q is not Kind.version or Kind.version.group, as in Deployment.v1.apps", entry)
		}
		filter.listed = append(filter.listed, schema.GroupVersionKind{Group: group, Version: version, Kind: kind})
	}
	return filter, nil
}

// Allows reports whether a kind may be written.
func (f KindFilter) Allows(gvk schema.GroupVersionKind) bool {
	return slices.Contains(f.listed, gvk) == f.onlyListed
}
