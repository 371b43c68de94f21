package inspect

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/internal/cli/tree"
	"mizzen.dev/mizzen/internal/plan/names"
	"mizzen.dev/mizzen/internal/plan/waves"
)

// releaseNodes shows the waves of the run, and the windows that hold it.
func (s *Status) releaseNodes() (nodes []tree.Node) {
	for _, progress := range s.Waves {
		node := tree.Node{Label: "Waves of step " + progress.Step, State: string(progress.Phase), Tone: toneOfWaves(progress.Phase)}
		for i := range progress.Waves {
			node.Children = append(node.Children, waveNode(progress, i))
		}
		nodes = append(nodes, node)
	}
	if len(s.Windows) == 0 {
		return nodes
	}
	windows := tree.Node{Label: "Windows"}
	for _, hold := range s.Windows {
		windows.Children = append(windows.Children, tree.Node{Label: hold.Window, State: "closed", Tone: tree.Busy, Detail: hold.String()})
	}
	return append(nodes, windows)
}

func toneOfWaves(phase waves.Phase) tree.Tone {
	switch phase {
	case waves.Done:
		return tree.Good
	case waves.Halted:
		return tree.Bad
	default:
		return tree.Busy
	}
}

func waveNode(progress waves.Progress, i int) tree.Node {
	wave, phase := progress.Waves[i], progress.Phase
	details := []string{names.Some(wave.Clusters)}
	switch {
	case i == progress.Started && phase == waves.AwaitingApproval:
	case i >= progress.Started:
		return tree.Node{Label: progress.Title(i), State: "not started", Tone: tree.Faint, Detail: details[0]}
	case i < progress.Started-1, phase == waves.AwaitingApproval:
		phase = waves.Done
	}
	if i < progress.Started {
		details = append(details, fmt.Sprintf("%d of %d healthy", wave.Healthy, len(wave.Clusters)))
	}
	if phase == waves.Soaking {
		details = append(details, fmt.Sprintf("soaked %s of %s", progress.Soaked.Truncate(time.Second), wave.Soak))
	}
	if failed := sets.New(wave.Clusters...).Intersection(sets.New(progress.Failed...)); len(failed) > 0 {
		details = append(details, "failed: "+names.Some(sets.List(failed)))
	}
	return tree.Node{Label: progress.Title(i), State: string(phase), Tone: toneOfWaves(phase), Detail: strings.Join(details, "; ")}
}
