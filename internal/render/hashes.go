package render

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"

	"github.com/davecgh/go-spew/spew"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
)

// generatedName names an output that has no name. The recipe is vela-core's to the byte, since
// any other would rename, and so recreate, these objects when one controller takes over from the other.
func generatedName(component, traitType string, obj *unstructured.Unstructured) string {
	dump := spew.ConfigState{Indent: " ", SortKeys: true, DisableMethods: true, SpewKeys: true}
	hash := fnv.New32a()
	_, _ = dump.Fprintf(hash, "%#v", *obj) // writing to a hash cannot fail
	return fmt.Sprintf("%s-%s-%s", component, strings.ToLower(traitType), rand.SafeEncodeString(fmt.Sprint(hash.Sum32())))
}

// componentRevision is context.revision.
func componentRevision(in *Input) (string, error) {
	hash := fnv.New64a()
	err := json.NewEncoder(hash).Encode(in.Component)
	return strconv.FormatUint(hash.Sum64(), 16), err
}
