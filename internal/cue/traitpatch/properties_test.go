package traitpatch_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"mizzen.dev/mizzen/internal/cue/traitpatch"
)

// seeded runs a property on the same inputs every time.
func seeded[V any](t *testing.T, inputs *rapid.Generator[V], property func(V)) {
	for seed := 0; seed < 300 && !t.Failed(); seed++ {
		property(inputs.Example(seed))
	}
}

// fieldsOf draws the body of a struct. Lists are open, as the base's are taken to be.
func fieldsOf(t *rapid.T, depth int) string {
	var fields []string
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), 0, 3, rapid.ID).Draw(t, "names") {
		value := rapid.SampledFrom([]string{"1", "1", "2", "*1 | int", "*2 | int", ">0", `"x"`}).Draw(t, "leaf")
		if depth > 0 && name == "b" {
			value = "{" + fieldsOf(t, depth-1) + "}"
		}
		if depth > 0 && name == "c" {
			value = "[" + strings.Repeat("{"+fieldsOf(t, depth-1)+"}, ", rapid.IntRange(0, 2).Draw(t, "length")) + "...]"
		}
		fields = append(fields, name+rapid.SampledFrom([]string{": ", ": ", "?: "}).Draw(t, "mark")+value)
	}
	return strings.Join(fields, ", ")
}

func TestWithoutDirectivesPatchingIsUnification(t *testing.T) {
	structs := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string { return fieldsOf(t, 2) }), 3, 3)
	agreed := 0
	seeded(t, structs, func(s []string) {
		want, wantErr := compile(t, "{"+strings.Join(s, "} & {")+"}").MarshalJSON()
		got, err := patched(t, s[0], "patch: {"+s[1]+"}", "patch: {"+s[2]+"}")
		if (err == nil) != (wantErr == nil) || err == nil && !cmp.Equal(decode(t, want), decode(t, got)) {
			t.Errorf("%q: got %s, %v; CUE gives %s, %v", s, got, err, want, wantErr)
		}
		if err == nil {
			agreed++
		}
	})
	if agreed < 50 {
		t.Errorf("only %d inputs were free of conflicts", agreed)
	}
}

func TestMergingByKeyKeepsOrderAndIsIdempotent(t *testing.T) {
	list := func(ids []int) string {
		items := make([]map[string]int, len(ids))
		for i, id := range ids {
			items[i] = map[string]int{"id": id}
		}
		data, _ := json.Marshal(items)
		return string(data)
	}
	seeded(t, rapid.SliceOfN(rapid.SliceOfDistinct(rapid.IntRange(0, 9), rapid.ID), 2, 2), func(ids [][]int) {
		base, patch := ids[0], "patch: {\n// +patchKey=id\nl: "+list(ids[1])+"\n}"
		added := slices.DeleteFunc(slices.Clone(ids[1]), func(id int) bool { return slices.Contains(base, id) })
		got, err := patched(t, "l: "+list(base), patch, patch)
		if want := `{"l":` + list(slices.Concat(base, added)) + "}"; err != nil || string(got) != want {
			t.Errorf("%v: got %s, %v; want %s", ids, got, err, want)
		}
	})
}

// element is an entry of a keyed list. From tells the base's from a patch's.
type element struct {
	ID   int `json:"id"`
	From int `json:"from"`
}

func TestStrategiesAgreeWithAModelOverManyTraits(t *testing.T) {
	type step struct {
		ids     []int
		replace bool
	}
	steps := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) step {
		return step{rapid.SliceOfDistinct(rapid.IntRange(0, 5), rapid.ID).Draw(t, "ids"), rapid.IntRange(0, 3).Draw(t, "strategy") == 3}
	}), 1, 4)
	seeded(t, steps, func(steps []step) {
		model := []element{{ID: 1, From: -1}, {ID: 0, From: -1}}
		base, _ := json.Marshal(model)
		var patches []string
		for i, s := range steps {
			strategy, given := "retainKeys", []element{}
			if s.replace {
				strategy, model = "replace", []element{}
			}
			for _, id := range s.ids {
				given = append(given, element{id, i})
				if at := slices.IndexFunc(model, func(e element) bool { return e.ID == id }); at >= 0 {
					model[at].From = i
				} else {
					model = append(model, element{id, i})
				}
			}
			list, _ := json.Marshal(given)
			patches = append(patches, fmt.Sprintf("patch: {\n// +patchKey=id\n// +patchStrategy=%s\nl: %s\n}", strategy, list))
		}
		list, _ := json.Marshal(model)
		// The default outlives all those patches, and gives way to the last.
		got, err := patched(t, "n: *1 | int, l: "+string(base), append(patches, "patch: n: 2")...)
		if want := `{"n":2,"l":` + string(list) + "}"; err != nil || string(got) != want {
			t.Errorf("%+v: got %s, %v; want %s", steps, got, err, want)
		}
	})
}

func TestAPatchLeavesItsBaseAsItWas(t *testing.T) {
	structs := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string { return fieldsOf(t, 2) }), 2, 2)
	seeded(t, structs, func(s []string) {
		v := compile(t, "base: {"+s[0]+"}\npatch: {"+s[1]+"}")
		base := traitpatch.FromValue(v.LookupPath(cue.ParsePath("base")))
		before := fmt.Sprint(base.JSON())
		_, _ = traitpatch.Apply(base, v.LookupPath(cue.ParsePath("patch"))) // a failed patch must leave it too
		if after := fmt.Sprint(base.JSON()); after != before {
			t.Errorf("%q: the base went from %s to %s", s, before, after)
		}
	})
}
