package query

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/deliver/steps/kube"
)

type events struct{ access kube.Access }

type eventParams struct {
	Cluster kube.Cluster `json:"cluster"`
	Value   kube.Value   `json:"value"`
}

func (e events) search(ctx context.Context, c *call.Call, p eventParams) (call.Reply, error) {
	about := &p.Value
	if about.GetKind() == "" || about.GetName() == "" {
		return call.Reply{}, redact.Safe("value needs a kind and a metadata.name")
	}
	match := fields.Set{"involvedObject.kind": about.GetKind(), "involvedObject.namespace": about.GetNamespace(), "involvedObject.name": about.GetName()}
	if uid := about.GetUID(); uid != "" {
		match["involvedObject.uid"] = string(uid)
	}
	listing, err := e.access.Reader(c).List(ctx, p.Cluster.Ref("v1", "Event", about.GetNamespace(), ""), metav1.ListOptions{FieldSelector: match.AsSelector().String()})
	if err != nil {
		return call.Reply{}, err
	}
	result := listResult[json.RawMessage]{List: make([]json.RawMessage, len(listing.Objects))}
	for i, event := range listing.Objects {
		result.List[i] = event.JSON
	}
	return call.Answer(result, false)
}
