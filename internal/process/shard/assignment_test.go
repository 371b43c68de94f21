package shard

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestStoredMarksAreStillRead(t *testing.T) {
	amidAMove := &metav1.ObjectMeta{
		Labels:      map[string]string{"controller.core.oam.dev/scheduled-shard-id": "east", "mizzen.dev/shard-owner": "west"},
		Annotations: map[string]string{"mizzen.dev/shard-placed": "east", "mizzen.dev/shard-move": "rebalance", "mizzen.dev/shard-pinned": "true"},
	}
	if got, want := AssignmentOf(amidAMove), (Assignment{Shard: "east", Owner: "west", Move: "rebalance", Placed: true, Pinned: true}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
