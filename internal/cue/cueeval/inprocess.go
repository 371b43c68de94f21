package cueeval

import (
	"context"
	"fmt"
	"runtime"
	"sync"
)

const rememberedBytes = 32 << 20

// NewInProcess returns an evaluator that works on the caller's goroutine and remembers its answers.
// It cannot stop an evaluation that has begun, nor limit its memory.
func NewInProcess() Evaluator {
	return Remember(&inProcess{}, rememberedBytes)
}

// inProcess lends each request a compiler of its own, so that no CUE value is used by two
// goroutines and a slow template holds up no other.
type inProcess struct {
	mu   sync.Mutex
	idle []*compiler
}

func (p *inProcess) Component(ctx context.Context, req ComponentRequest) (answer ComponentAnswer, err error) {
	if err := ctx.Err(); err != nil {
		return answer, err
	}
	run := componentRun{trait: NoTrait}
	if panicked := p.with(func(c *compiler) { answer = run.answer(c, req) }); panicked != nil {
		return run.failed(fmt.Errorf("CUE crashed on this template: %v", panicked)), nil
	}
	return answer, nil
}

func (p *inProcess) Status(ctx context.Context, req StatusRequest) (answer StatusAnswer, err error) {
	if err := ctx.Err(); err != nil {
		return answer, err
	}
	if p.with(func(c *compiler) { answer = evaluateStatus(c, req) }) != nil {
		return StatusAnswer{Problem: "CUE crashed on a status snippet"}, nil
	}
	return answer, nil
}

func (p *inProcess) Step(ctx context.Context, req StepRequest) (answer StepAnswer, err error) {
	if err := ctx.Err(); err != nil {
		return answer, err
	}
	if panicked := p.with(func(c *compiler) { answer = answerStep(c, req) }); panicked != nil {
		return crashedStep(panicked, req.Secret), nil
	}
	return answer, nil
}

func (p *inProcess) Schema(ctx context.Context, req SchemaRequest) (answer SchemaAnswer, err error) {
	if err := ctx.Err(); err != nil {
		return answer, err
	}
	if panicked := p.with(func(c *compiler) { answer = checkTemplate(c, req.Template) }); panicked != nil {
		answer.Invalid = oneLine(fmt.Sprintf("CUE crashed on this template: %v", panicked))
	}
	answer.OpenAPI, err = parameterSchema(req.Template)
	if err != nil {
		answer.Problem = oneLine(err.Error())
	}
	return answer, nil
}

// with returns what work panicked with, if it did. That compiler is not used again.
func (p *inProcess) with(work func(*compiler)) (panicked any) {
	defer func() { panicked = recover() }()
	c := p.borrow()
	work(c)
	p.giveBack(c)
	return nil
}

func (p *inProcess) borrow() *compiler {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return newCompiler()
	}
	c := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return c
}

func (p *inProcess) giveBack(c *compiler) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) < 4*runtime.GOMAXPROCS(0) {
		p.idle = append(p.idle, c)
	}
}
