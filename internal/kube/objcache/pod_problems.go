package objcache

import (
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"mizzen.dev/mizzen/internal/plan/health"
)

// podProblems is a reflector's store for the pods of one workload. It keeps nothing of a pod but its problem.
type podProblems struct {
	// listed is called when a full list has arrived, and changed when first would no longer answer as it last did.
	listed, changed func()

	mu    sync.Mutex
	byPod map[string]health.PodProblem
	// answered is the last result of first, or nil if there is none that changed has not been called for.
	answered *health.PodProblem
}

// reducedPod is what is kept of a pod while a list streams in.
type reducedPod struct {
	name    string
	problem health.PodProblem
}

// GetObjectMeta lets client-go's stores key the pod.
func (p *reducedPod) GetObjectMeta() metav1.Object { return &metav1.ObjectMeta{Name: p.name} }

var _ cache.TransformingStore = (*podProblems)(nil)

// first returns the problem that status is to name.
func (s *podProblems) first() health.PodProblem {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answered = new(s.firstLocked())
	return *s.answered
}

func (s *podProblems) firstLocked() (first health.PodProblem) {
	for _, problem := range s.byPod {
		first = health.FirstProblem(first, problem)
	}
	return first
}

// Add implements cache.ReflectorStore.
func (s *podProblems) Add(item any) error { return s.Update(item) }

// Update implements cache.ReflectorStore.
func (s *podProblems) Update(item any) error {
	pod, err := reducePod(item)
	if err == nil {
		s.edit(func() { s.set(pod) })
	}
	return err
}

// Delete implements cache.ReflectorStore.
func (s *podProblems) Delete(item any) error {
	pod, err := reducePod(item)
	if err == nil {
		s.edit(func() { delete(s.byPod, pod.name) })
	}
	return err
}

// Replace implements cache.ReflectorStore.
func (s *podProblems) Replace(items []any, _ string) (err error) {
	pods := make([]*reducedPod, len(items))
	for i, item := range items {
		pods[i], err = reducePod(item)
		if err != nil {
			return err
		}
	}
	s.edit(func() {
		s.byPod = map[string]health.PodProblem{}
		for _, pod := range pods {
			s.set(pod)
		}
	})
	s.listed()
	return nil
}

// Resync implements cache.ReflectorStore.
func (*podProblems) Resync() error { return nil }

// Transformer implements cache.TransformingStore.
func (*podProblems) Transformer() cache.TransformFunc {
	return func(item any) (any, error) { return reducePod(item) }
}

func (s *podProblems) set(pod *reducedPod) {
	if pod.problem == (health.PodProblem{}) {
		delete(s.byPod, pod.name)
	} else {
		s.byPod[pod.name] = pod.problem
	}
}

func (s *podProblems) edit(change func()) {
	s.mu.Lock()
	change()
	isNews := s.answered != nil && *s.answered != s.firstLocked()
	if isNews {
		s.answered = nil
	}
	s.mu.Unlock()
	if isNews {
		s.changed()
	}
}

func reducePod(item any) (*reducedPod, error) {
	switch item := item.(type) {
	case *reducedPod:
		return item, nil
	case *corev1.Pod:
		return &reducedPod{name: item.Name, problem: health.ProblemOf(item)}, nil
	default:
		return nil, fmt.Errorf("a watch of pods delivered a %T", item)
	}
}
