package deliver

import (
	"fmt"
	"slices"
	"testing"
)

func TestManyClustersAreAppliedInAFewParts(t *testing.T) {
	on := func(clusters, each int) (requests []Request) {
		for i := range clusters * each {
			requests = append(requests, Request{})
			requests[i].Placement.Cluster = fmt.Sprint(i / each)
		}
		return requests
	}
	for name, tc := range map[string]struct {
		requests []Request
		want     []int
	}{
		"nothing makes no part":            {nil, nil},
		"a small fleet is one":             {on(10, 3), []int{30}},
		"so is one cluster, however large": {on(1, 1000), []int{1000}},
		"a part ends with a cluster":       {on(40, 3), []int{102, 18}},
		"there are never more than five":   {on(2000, 3), []int{1200, 1200, 1200, 1200, 1200}},
		"a cluster that recurs is not cut": {slices.Concat(on(200, 1), on(150, 1)), []int{350}},
	} {
		var got []int
		for _, part := range partsOf(tc.requests) {
			got = append(got, len(part))
		}
		if !slices.Equal(got, tc.want) {
			t.Errorf("%s: the parts have %v requests, want %v", name, got, tc.want)
		}
	}
}
