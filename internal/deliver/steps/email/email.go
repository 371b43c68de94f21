// Package email answers the calls of vela/email.
package email

import (
	"context"
	"crypto/x509"
	"fmt"
	"time"

	"mizzen.dev/mizzen/internal/deliver/steps/call"
)

const (
	sendTimeout = 30 * time.Second
	noteSent    = "sent"
)

// Functions returns vela/email and its flat spelling.
func Functions() call.Table {
	send := call.Of(sender{timeout: sendTimeout}.send)
	return call.Table{
		{Provider: "email", Function: "send"}:         send,
		{Provider: call.ProviderOp, Function: "send"}: send,
	}
}

type sender struct {
	timeout time.Duration
	// roots is nil for the system's authorities.
	roots *x509.CertPool
}

type account struct {
	Address  string `json:"address"`
	Alias    string `json:"alias"`
	Password string `json:"password"`
	Host     string `json:"host"`
	Port     int    `json:"port"`
}

type params struct {
	From    account  `json:"from"`
	To      []string `json:"to"`
	Content struct {
		Subject string `json:"subject"`
		Body    string `json:"body"`
	} `json:"content"`
}

// send sends once, however often the step is evaluated while it waits or is tried again.
func (s sender) send(ctx context.Context, c *call.Call, p params) (call.Reply, error) {
	if _, sent, err := c.Note(noteSent); sent || err != nil {
		return call.Reply{}, err
	}
	message, err := compose(p)
	if err != nil {
		return call.Reply{}, err
	}
	if err := s.submit(ctx, p.From, message); err != nil {
		return call.Reply{}, fmt.Errorf("sending mail through %s: %w", p.From.server(), err)
	}
	c.Remember(noteSent, "true")
	return call.Reply{}, nil
}
