package definitions_test

import (
	"errors"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// BenchmarkRevision is the work on the revision of the Application that make bench delivers. Open and Equals run in every reconcile.
func BenchmarkRevision(b *testing.B) {
	const limit = 64 << 20
	app, all := applications(b, read(b, "../hack/bench/shop.yaml"))[0], typed(b, builtIn(b))
	used := typed(b, nil)
	for _, component := range app.Spec.Components {
		used.ComponentDefinitions[component.Type] = all.ComponentDefinitions[component.Type]
		for _, trait := range component.Traits {
			used.TraitDefinitions[trait.Type] = all.TraitDefinitions[trait.Type]
		}
	}
	made := &revision.Revision{Ref: v1beta1.RevisionReference{Name: "shop-v1"}, Snapshot: revision.Take(app, *used)}
	stored, err := made.Encode(app, v1beta1.CodecZstd, limit)
	must(b, err)
	opened, err := revision.Open(stored, limit)
	must(b, err)
	for name, work := range map[string]func() (err error){
		"Hash":   func() (err error) { _, err = revision.Hash(made.Snapshot); return err },
		"Encode": func() (err error) { _, err = made.Encode(app, v1beta1.CodecZstd, limit); return err },
		"Open":   func() (err error) { _, err = revision.Open(stored, limit); return err },
		"Equals": func() (err error) {
			if !opened.Equals(made.Snapshot) {
				err = errors.New("the revision differs from its snapshot")
			}
			return err
		},
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(b, work())
			}
		})
	}
}
