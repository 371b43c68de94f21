package cueeval

import (
	"context"
	"errors"
)

// Await asks again for as long as the answer is a *SlowError. It is for a command, which has no other work to turn to.
func Await[T any](ctx context.Context, ask func() (T, error)) (T, error) {
	for {
		answer, err := ask()
		slow, isSlow := errors.AsType[*SlowError](err)
		if !isSlow {
			return answer, err
		}
		select {
		case <-slow.Done:
		case <-ctx.Done():
			return answer, ctx.Err()
		}
	}
}
