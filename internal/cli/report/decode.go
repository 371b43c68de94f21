package report

import (
	"fmt"

	"mizzen.dev/mizzen/internal/cue/schema"
	"mizzen.dev/mizzen/internal/kube/manifests"
)

// Decode fills a typed object. An unknown field is a warning, and a value of the wrong type an error; both are left out. label
// formats the path of such a field for the message. Decode returns the paths of the errors.
func (r *Report) Decode(doc *manifests.Document, into any, label func(path string) string) (wrong []string) {
	mismatches, err := doc.Decode(into)
	if err != nil {
		r.Addf(Error, doc.At(""), "%v", err)
		return []string{""}
	}
	for _, m := range mismatches {
		r.AddMismatch(doc.At(m.Path), label(m.Path), m)
		if m.Problem != "" {
			wrong = append(wrong, m.Path)
		}
	}
	return wrong
}

// AddMismatch adds a warning of an unknown field, or an error for a value of the wrong type.
func (r *Report) AddMismatch(at manifests.Position, field string, m manifests.Mismatch) {
	if m.Problem == "" {
		r.Addf(Warning, at, "%s: unknown field%s", field, Suggestion(m.Name, m.Known))
	} else {
		r.Addf(Error, at, "%s: %s", field, m.Problem)
	}
}

// Suggestion returns an ending for a message about an unknown name, or "" if no known one is close.
func Suggestion(name string, known []string) string {
	if closest := schema.Suggest(name, known); closest != "" {
		return fmt.Sprintf("; did you mean %q?", closest)
	}
	return ""
}
