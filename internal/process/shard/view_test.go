package shard

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/types"
)

func TestANewShardTakesAnEvenShareAndNothingElseMoves(t *testing.T) {
	const apps = 4000
	shares := map[string]int{}
	for i := range apps {
		app := types.NamespacedName{Namespace: "team", Name: fmt.Sprint("app-", i)}
		before, after := Choose(app, []string{"master", "s1", "s2"}), Choose(app, []string{"s3", "s2", "s1", "master"})
		if after != before && after != "s3" {
			t.Fatalf("%s moves from %s to %s", app, before, after)
		}
		shares[after]++
	}
	for _, id := range []string{"master", "s1", "s2", "s3"} {
		if shares[id] < apps/4*9/10 {
			t.Errorf("the shares are %v", shares)
		}
	}
}
