package chaos_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

func sharing(name string) v1beta1.ApplicationSpec {
	spec := specOf(note(name, 1), note("common", 1))
	spec.Policies = parse[[]v1beta1.ApplicationPolicy](`[{name: share, type: shared-resource, properties: {rules: [{selector: {componentNames: [common]}}]}}]`)
	return spec
}

// requireSharers checks that the object is still the first, lists exactly those Applications, and is owned by one of them.
func (s *scene) requireSharers(first *record, names []string) {
	s.Helper()
	s.eventually("the sharers to be listed", func() error {
		common := s.observer.check().objects["ConfigMap/common"]
		if common == nil || common.GetUID() != first.GetUID() {
			s.Fatal("the shared object was deleted")
		}
		listed := strings.Split(strings.ReplaceAll(common.GetAnnotations()[oam.AnnotationSharedBy], s.namespace+"/", ""), ",")
		if !slices.Equal(slices.Sorted(slices.Values(listed)), slices.Sorted(slices.Values(names))) || !slices.Contains(names, common.owner()) {
			return fmt.Errorf("%s owns it, and it lists %v, not %v", common.owner(), listed, names)
		}
		return nil
	})
}

func TestTwentyApplicationsJoinAndLeaveOneObjectAtOnce(t *testing.T) {
	s := newScene(t)
	pick := random(200)
	var members []string
	var first *record
	joined, points := 0, 0
	for range sized(2, 10) {
		// All but one leave, by a deletion or an edit, while others join to make twenty again.
		pick.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		leavers := slices.Clone(members[min(1, len(members)):])
		members = members[:min(1, len(members))]
		trap := s.arm(faults[pick.IntN(len(faults))], 1+pick.IntN(100))
		for i := 0; len(members) < 20; i++ {
			joined++
			members = append(members, fmt.Sprint("app-", joined))
			s.submit(members[len(members)-1], sharing(members[len(members)-1]))
			if i < len(leavers) && i%2 == 0 {
				s.remove(leavers[i])
			} else if i < len(leavers) {
				s.submit(leavers[i], specOf(note(leavers[i], 1)))
			}
		}
		for _, name := range members {
			s.waitStatus(name, "Ready", isReady)
		}
		if first == nil {
			first = s.observer.check().objects["ConfigMap/common"]
		}
		s.requireSharers(first, members)
		s.settle()
		trap.Lift()
		if trap.struck.Load() != nil {
			points++
		}
		for i, name := range leavers {
			if i%2 == 1 {
				s.remove(name)
			}
			s.waitRemoved(name)
		}
	}
	s.requireQuiet()
	for _, name := range members {
		s.remove(name)
	}
	for _, name := range members {
		s.waitRemoved(name)
	}
	s.must(state{}.differs(s.observer.check().whole()))
	t.Logf("%d fault points; %d stored writes checked", points, s.observer.world.writes)
}
