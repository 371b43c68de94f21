package email

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"net/smtp"
	"net/textproto"
	"slices"
	"strconv"
	"strings"

	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/web"
	"mizzen.dev/mizzen/internal/kube/egress"
)

// implicitTLSPort is where servers speak TLS from the first byte.
const implicitTLSPort = 465

// maxServerBytes is far more than a server has to say. The client would take a line of any length.
const maxServerBytes = 1 << 20

func (a account) server() string { return net.JoinHostPort(a.Host, strconv.Itoa(a.Port)) }

func (s sender) submit(ctx context.Context, from account, m message) error {
	if from.Host == "" || from.Port < 1 || from.Port > math.MaxUint16 {
		return redact.Safe("from.host and from.port must name a server")
	}
	ctx, cancel := web.Bounded(ctx, s.timeout)
	defer cancel()
	if err := egress.Check(ctx, from.Host, strconv.Itoa(from.Port)); err != nil {
		return web.Explain(ctx, err)
	}
	conn, err := egress.Dial(ctx, "tcp", from.server())
	if err != nil {
		return web.Explain(ctx, err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })() // the client takes no context

	err = s.converse(&cappedConn{Conn: conn}, from.Port == implicitTLSPort, from, m)
	if refusal, is := errors.AsType[*textproto.Error](err); is {
		return redact.WithSummary(err, redact.Safe(fmt.Sprintf("the mail server answered %d", refusal.Code)))
	}
	if err != nil {
		return web.Explain(ctx, err)
	}
	return nil
}

func (s sender) converse(conn net.Conn, implicitTLS bool, from account, m message) error {
	config := &tls.Config{ServerName: from.Host, RootCAs: s.roots}
	if implicitTLS {
		conn = tls.Client(conn, config)
	}
	client, err := smtp.NewClient(conn, from.Host)
	if err != nil {
		return err
	}
	if offered, _ := client.Extension("STARTTLS"); offered && !implicitTLS {
		if err := client.StartTLS(config); err != nil {
			return err
		}
	}
	if offered, mechanisms := client.Extension("AUTH"); offered && from.Password != "" {
		if err := client.Auth(authFor(from, strings.Fields(mechanisms))); err != nil {
			return fmt.Errorf("logging in: %w", err)
		}
	}
	if err := client.Mail(m.from); err != nil {
		return err
	}
	for _, to := range m.to {
		if err := client.Rcpt(to); err != nil {
			return fmt.Errorf("recipient %s: %w", to, err)
		}
	}
	data, err := client.Data()
	if err != nil {
		return err
	}
	if _, err := data.Write(m.text); err != nil {
		return err
	}
	if err := data.Close(); err != nil {
		return err
	}
	_ = client.Quit() // the mail has been taken, and a failure now would send it twice
	return nil
}

func authFor(from account, mechanisms []string) smtp.Auth {
	if slices.Contains(mechanisms, "CRAM-MD5") {
		return smtp.CRAMMD5Auth(from.Address, from.Password)
	}
	return &passwordAuth{account: from, login: slices.Contains(mechanisms, "LOGIN") && !slices.Contains(mechanisms, "PLAIN")}
}

// passwordAuth is PLAIN or LOGIN, which both send the password itself.
type passwordAuth struct {
	account
	login, named bool
}

func (a *passwordAuth) Start(server *smtp.ServerInfo) (mechanism string, first []byte, err error) {
	mechanism, first, err = smtp.PlainAuth("", a.Address, a.Password, a.Host).Start(server)
	if err != nil {
		return "", nil, redact.Safe("the mail server asks for the password but offers no TLS")
	}
	if a.login {
		return "LOGIN", nil, nil
	}
	return mechanism, first, nil
}

func (a *passwordAuth) Next(_ []byte, more bool) ([]byte, error) {
	switch {
	case !more:
		return nil, nil
	case !a.login:
		return nil, redact.Safe("the mail server asks for more than a password")
	case a.named:
		return []byte(a.Password), nil
	}
	a.named = true
	return []byte(a.Address), nil
}

type cappedConn struct {
	net.Conn
	read int
}

func (c *cappedConn) Read(p []byte) (int, error) {
	if c.read > maxServerBytes {
		return 0, redact.Safe("the mail server's answers are too long")
	}
	n, err := c.Conn.Read(p)
	c.read += n
	return n, err
}
