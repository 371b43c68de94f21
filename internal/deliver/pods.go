package deliver

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/internal/kube/live"
)

// maxDiagnoses bounds the watches of pods that one Application holds.
const maxDiagnoses = 3

// podInspector looks at the pods of unhealthy workloads.
type podInspector struct {
	watched []live.Interest
	// skipped is set once it would have, had the Application been unready for long enough.
	skipped bool
}

// diagnose says what is wrong with the pods of a workload, if they show it. A failure to ask leaves the cause unsaid.
func (p *podInspector) diagnose(ctx context.Context, d *Delivery, workload placedObject, sensitive bool) string {
	var written metav1.LabelSelector
	if json.Unmarshal([]byte(gjson.GetBytes(workload.JSON, "spec.selector").Raw), &written) != nil {
		return ""
	}
	selector, err := metav1.LabelSelectorAsSelector(&written)
	if err != nil || selector.Empty() {
		return ""
	}
	p.skipped = !d.setup.Diagnose
	pods := live.PodsOf(workload.cluster, workload.Namespace, selector.String())
	isNew := !slices.Contains(p.watched, pods)
	if p.skipped || isNew && len(p.watched) == maxDiagnoses {
		return ""
	}
	if isNew {
		p.watched = append(p.watched, pods)
	}
	d.setup.Waits.ForObjects(pods, "")
	return d.shared.Cluster.PodProblem(d.Client.AsApplication(ctx), d.Target.Owner(), pods).Describe(sensitive)
}
