package testenv

import (
	"errors"
	"sync"
	"testing"
)

// sharedMember is a control plane that starts when a test first asks for it.
type sharedMember struct {
	once sync.Once
	env  *Env
	err  error
}

// MaxMembers is how many member clusters an Env can have.
const MaxMembers = 3

// Member returns the API server of a member cluster, by an index below MaxMembers. It has nothing of Mizzen installed.
// Starting one takes seconds, so all tests share it, and it stops with e.
func (e *Env) Member(t testing.TB, index int) *Env {
	t.Helper()
	member := &e.members[index]
	member.once.Do(func() {
		env := &Env{}
		member.err = env.Start(Options{})
		if member.err == nil {
			member.env = env
		}
	})
	Must(t, member.err)
	return member.env
}

func (e *Env) stopMembers() (err error) {
	for i := range e.members {
		if env := e.members[i].env; env != nil {
			err = errors.Join(err, env.Stop())
		}
	}
	return err
}
