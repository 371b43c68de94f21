package helm

import (
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/internal/kube/live"
)

// NotesOf reads the notes of a stored record, without unpacking the rest. They are empty if there are none.
func NotesOf(secret *live.Object) (notes Notes) {
	text := gjson.GetBytes(secret.JSON, "metadata.annotations."+gjson.Escape(annotationNotes)).Str
	if json.Unmarshal([]byte(text), &notes) != nil {
		return Notes{}
	}
	return notes
}

// DescribeStaleDigest words the warning for a Helm release whose record has Notes.StaleDigest.
func DescribeStaleDigest(release types.NamespacedName) string {
	return fmt.Sprintf("Helm release %s: the chart's archive does not have the digest that the repository's index gives. "+
		"It is used all the same, as by Helm", release)
}
