package email

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"net/textproto"
	"slices"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/web"
	"mizzen.dev/mizzen/internal/kube/egress"
)

// implicitTLSPort is where servers speak TLS from the first byte.
const implicitTLSPort = 465

func (a account) server() string { return net.JoinHostPort(a.Host, strconv.Itoa(a.Port)) }

// submit makes the connection itself, so that the egress rules apply, and so that it is closed on every path: the library
// leaves it open after a failed handshake, and stops heeding the context once it has dialled.
func (s sender) submit(ctx context.Context, from account, message *mail.Msg) error {
	if from.Host == "" || from.Port < 1 || from.Port > math.MaxUint16 {
		return redact.Safe("from.host and from.port must name a server")
	}
	ctx, cancel := web.Bounded(ctx, s.timeout)
	defer cancel()
	if err := egress.Check(ctx, from.Host, strconv.Itoa(from.Port)); err != nil {
		return web.Explain(ctx, err)
	}
	dialed, err := egress.Dial(ctx, "tcp", from.server())
	if err != nil {
		return web.Explain(ctx, err)
	}
	defer dialed.Close()
	defer context.AfterFunc(ctx, func() { _ = dialed.Close() })()

	conn := &limitedConn{Conn: dialed}
	err = s.sendOver(ctx, conn, from.Port == implicitTLSPort, from, message)
	if err == nil {
		return nil
	}
	// The library's error quotes the message's ID, which is new at each try and would change the step's status each time.
	message.SetGenHeader(mail.HeaderMessageID)
	if code := replyCode(err); code != 0 {
		return redact.WithSummary(err, redact.Safe(fmt.Sprintf("the mail server answered %d", code)))
	}
	if _, opaque := errors.AsType[*mail.SendError](err); opaque && conn.err != nil {
		err = conn.err
	}
	return web.Explain(ctx, err)
}

func (s sender) sendOver(ctx context.Context, conn net.Conn, implicitTLS bool, from account, message *mail.Msg) error {
	config, startTLS := &tls.Config{ServerName: from.Host, RootCAs: s.roots}, mail.TLSOpportunistic
	if implicitTLS {
		conn, startTLS = tls.Client(conn, config), mail.NoTLS
	}
	client, err := mail.NewClient(from.Host,
		mail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) { return conn, nil }),
		mail.WithTLSConfig(config), mail.WithTLSPolicy(startTLS),
		mail.WithHELO("localhost"),
		mail.WithTimeout(2*s.timeout), // The context ends first, and its cause names the limit.
		mail.WithoutNoop(),
		mail.WithoutRset(), // It follows the delivery, so its failure would have the mail sent twice.
	)
	if err != nil {
		return err
	}
	session, err := client.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return err
	}
	if err := logIn(session, from); err != nil {
		return err
	}
	if err := client.SendWithSMTPClient(session, message); err != nil {
		return err
	}
	_ = session.Quit() // The server has accepted the mail, and reporting a failure now would have it sent twice.
	return nil
}

// logIn picks the mechanism itself, because the client's own choice fails on a relay that offers no login.
func logIn(session *smtp.Client, from account) error {
	offered, list := session.Extension("AUTH")
	if !offered || from.Password == "" {
		return nil
	}
	const allowUnencrypted = false
	var auth smtp.Auth
	switch mechanisms := strings.Fields(list); {
	case slices.Contains(mechanisms, "CRAM-MD5"):
		auth = smtp.CRAMMD5Auth(from.Address, from.Password)
	case slices.Contains(mechanisms, "LOGIN") && !slices.Contains(mechanisms, "PLAIN"):
		auth = smtp.LoginAuth(from.Address, from.Password, from.Host, allowUnencrypted)
	default:
		auth = smtp.PlainAuth("", from.Address, from.Password, from.Host, allowUnencrypted)
	}
	err := session.Auth(auth)
	if errors.Is(err, smtp.ErrUnencrypted) {
		err = redact.Safe("the mail server asks for the password but offers no TLS")
	}
	if err != nil {
		return fmt.Errorf("logging in: %w", err)
	}
	return nil
}

// replyCode returns the code with which the server has refused something, or 0 for any other error.
func replyCode(err error) int {
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		return reply.Code
	}
	if failure, ok := errors.AsType[*mail.SendError](err); ok {
		return failure.ErrorCode()
	}
	return 0
}
