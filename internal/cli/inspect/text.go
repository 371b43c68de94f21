package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli/tree"
)

// toneOf colours the words for Applications, members, runs and steps alike.
func toneOf[Word ~string](word Word) tree.Tone {
	switch string(word) {
	case string(Ready), string(Reachable), string(v1beta1.StepSucceeded):
		return tree.Good
	case string(Failed), string(Terminated), string(Invalid), string(Unhealthy), string(Unreachable), string(Missing):
		return tree.Bad
	case "", string(v1beta1.StepSkipped):
		return tree.Faint
	}
	return tree.Busy
}

// Text returns the status as a tree. It holds no time that is counted from now, so it changes only when the status does.
func (s *Status) Text(p tree.Painter) string {
	root := tree.Node{Label: fmt.Sprintf("Application %s/%s", s.Namespace, s.Name), State: string(s.State), Tone: toneOf(s.State), Detail: s.Cause}
	if s.Shard != "" {
		root.Children = append(root.Children, tree.Node{Label: "Shard " + s.Shard})
	}
	if s.Revision != "" {
		root.Children = append(root.Children, s.revisionNode())
	}
	if s.Workflow != nil {
		root.Children = append(root.Children, s.Workflow.node())
	}
	root.Children = append(root.Children, s.releaseNodes()...)
	components := tree.Node{Label: "Components"}
	for _, component := range s.Components {
		components.Children = append(components.Children, component.node())
	}
	others := tree.Node{Label: "Other objects", Children: objectNodes(s.Objects, oam.LocalCluster, s.Namespace)}
	warnings := tree.Node{Label: "Warnings"}
	for _, warning := range s.Warnings {
		warnings.Children = append(warnings.Children, tree.Node{Label: warning})
	}
	for _, section := range []tree.Node{s.membersNode(), components, others, warnings} {
		if len(section.Children) > 0 {
			root.Children = append(root.Children, section)
		}
	}
	return root.Text(p)
}

func (s *Status) membersNode() tree.Node {
	node := tree.Node{Label: "Member clusters, as seen from here"}
	for _, member := range s.Members {
		node.Children = append(node.Children, tree.Node{Label: member.Name, State: string(member.State), Tone: toneOf(member.State), Detail: member.Cause})
	}
	return node
}

func (s *Status) revisionNode() tree.Node {
	node := tree.Node{Label: "Revision " + s.Revision}
	if s.PublishVersion != "" && s.State != Pending && s.State != Invalid {
		node.Label += fmt.Sprintf(" (publishVersion %s)", s.PublishVersion)
	}
	if s.Definitions != Behind {
		return node
	}
	node.State, node.Tone, node.Detail = string(Behind), tree.Busy, "the next revision takes today's definitions"
	for _, moved := range s.Behind {
		change := "changed"
		if moved.Removed {
			change = "removed"
		}
		node.Children = append(node.Children, tree.Node{Label: moved.String(), State: change, Tone: tree.Busy})
	}
	return node
}

func (w *Workflow) node() tree.Node {
	var details []string
	if !w.Started.IsZero() {
		details = append(details, "started "+w.Started.UTC().Format(time.RFC3339))
	}
	if !w.Started.IsZero() && !w.Ended.IsZero() {
		details = append(details, "took "+w.Ended.Sub(w.Started.Time).String())
	}
	if w.RestartAt != nil {
		details = append(details, "restarts "+w.RestartAt.UTC().Format(time.RFC3339))
	}
	return tree.Node{Label: "Workflow", State: string(w.Phase), Tone: toneOf(w.Phase), Detail: strings.Join(details, ", "), Children: stepNodes(w.Steps)}
}

func stepNodes(steps []Step) (nodes []tree.Node) {
	for _, step := range steps {
		state := cmp.Or(string(step.Phase), "not reached")
		switch {
		case step.Reason == v1beta1.StepReasonExecute:
			state += ", to be retried"
		case step.Phase == v1beta1.StepFailed && step.Reason != "":
			state += fmt.Sprintf(" (%s)", step.Reason)
		}
		nodes = append(nodes, tree.Node{
			Label: fmt.Sprintf("%s (%s)", step.Name, step.Type), State: state, Tone: toneOf(step.Phase), Detail: step.Message, Children: stepNodes(step.Steps),
		})
	}
	return nodes
}

func (c Component) node() tree.Node {
	node := tree.Node{Label: c.Name}
	if c.Type != "" {
		node.Label += fmt.Sprintf(" (%s)", c.Type)
	}
	if len(c.Placements) == 0 {
		node.State, node.Tone = "not delivered", tree.Faint
	}
	for _, placement := range c.Placements {
		place := healthNode(fmt.Sprintf("cluster %s, namespace %s", placement.Cluster, placement.Namespace), placement.Healthy, placement.Message)
		for _, trait := range placement.Traits {
			if child := healthNode("trait "+trait.Type, trait.Healthy, trait.Message); trait.Pending {
				child.State, child.Tone = "pending", tree.Busy
				place.Children = append(place.Children, child)
			} else if !trait.Healthy || trait.Message != "" {
				place.Children = append(place.Children, child)
			}
		}
		place.Children = slices.Concat(place.Children, objectNodes(placement.Objects, placement.Cluster, placement.Namespace))
		node.Children = append(node.Children, place)
	}
	return node
}

func healthNode(label string, healthy bool, message string) tree.Node {
	if healthy {
		return tree.Node{Label: label, State: "healthy", Tone: tree.Good, Detail: message}
	}
	return tree.Node{Label: label, State: "unhealthy", Tone: tree.Bad, Detail: message}
}

// objectNodes says where an object is only if that differs from the place above it.
func objectNodes(objects []Object, cluster, namespace string) (nodes []tree.Node) {
	for _, object := range objects {
		var details []string
		if object.Cluster != cluster {
			details = append(details, "in cluster "+object.Cluster)
		}
		if object.Namespace != namespace && object.Namespace != "" {
			details = append(details, "in namespace "+object.Namespace)
		}
		if object.Trait != "" {
			details = append(details, "from trait "+object.Trait)
		}
		if object.LeftBy != "" {
			details = append(details, "left by "+object.LeftBy)
		}
		node := tree.Node{Label: object.Kind + "/" + object.Name, Detail: strings.Join(details, ", ")}
		if object.Outside != nil {
			object.Outside.describe(&node)
		}
		nodes = append(nodes, node)
	}
	return nodes
}
