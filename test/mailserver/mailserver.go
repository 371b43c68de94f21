// Package mailserver is an SMTP server on the loopback interface, for tests.
package mailserver

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/textproto"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Options say what a server offers.
type Options struct {
	// Mechanism is PLAIN, LOGIN or CRAM-MD5. Without one, anybody may send.
	Mechanism, Password string
	// TLS is offered through STARTTLS, or with Implicit spoken from the start.
	TLS      *tls.Config
	Implicit bool
}

// Mail is one that the server has taken.
type Mail struct {
	User, From string
	To         []string
	Encrypted  bool
	Text       string
}

// Server takes mail for every recipient whose name does not start with "unknown".
type Server struct {
	Port int

	options Options
	mu      sync.Mutex
	mails   []Mail
}

// Start runs a server on 127.0.0.1 until the test ends.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	s := &Server{Port: listener.Addr().(*net.TCPAddr).Port, options: options}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go s.serve(conn)
		}
	}()
	return s
}

// Mails returns those taken so far.
func (s *Server) Mails() []Mail {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.mails)
}

// session is one connection. It ignores errors of writing, since the next read then fails too.
type session struct {
	*textproto.Conn
	Mail
}

func (c *session) say(line string) { _ = c.PrintfLine("%s", line) }

func (c *session) secure(conn net.Conn, config *tls.Config) {
	c.Conn, c.Encrypted = textproto.NewConn(tls.Server(conn, config)), true
}

func (s *Server) serve(conn net.Conn) {
	defer conn.Close()
	o, c := s.options, &session{Conn: textproto.NewConn(conn)}
	if o.Implicit {
		c.secure(conn, o.TLS)
	}
	c.say("220 ready")
	for {
		line, err := c.ReadLine()
		if err != nil {
			return
		}
		verb, argument, _ := strings.Cut(line, " ")
		_, address, _ := strings.Cut(argument, "<")
		address, _, _ = strings.Cut(address, ">")
		switch {
		case verb == "EHLO":
			c.say("250-hello")
			if o.TLS != nil && !c.Encrypted {
				c.say("250-STARTTLS")
			}
			if o.Mechanism != "" {
				c.say("250-AUTH " + o.Mechanism)
			}
			c.say("250 HELP")
		case verb == "STARTTLS":
			c.say("220 go on")
			c.secure(conn, o.TLS)
		case verb == "AUTH":
			c.logIn(argument, o.Password)
		case verb == "QUIT":
			c.say("221 bye")
			return
		case o.Mechanism != "" && c.User == "":
			c.say("530 log in first")
		case verb == "MAIL":
			c.From = address
			c.say("250 ok")
		case verb == "RCPT" && !strings.HasPrefix(address, "unknown"):
			c.To = append(c.To, address)
			c.say("250 ok")
		case verb == "DATA":
			c.say("354 go on")
			text, err := c.ReadDotBytes()
			if err != nil {
				return
			}
			c.Text = string(text)
			s.mu.Lock()
			s.mails = append(s.mails, c.Mail)
			s.mu.Unlock()
			c.say("250 taken")
		default:
			c.say("550 refused")
		}
	}
}

func (c *session) logIn(argument, password string) {
	var user, proof string
	switch mechanism, first, _ := strings.Cut(argument, " "); mechanism {
	case "PLAIN":
		user, proof, _ = strings.Cut(strings.TrimPrefix(decode(first), "\x00"), "\x00")
	case "LOGIN":
		user, proof = c.ask("Username:"), c.ask("Password:")
	default:
		const challenge = "<1@test>"
		user, proof, _ = strings.Cut(c.ask(challenge), " ")
		mac := hmac.New(md5.New, []byte(password))
		mac.Write([]byte(challenge))
		password = fmt.Sprintf("%x", mac.Sum(nil))
	}
	if proof != password {
		c.say("535 wrong password")
		return
	}
	c.User = user
	c.say("235 welcome")
}

func (c *session) ask(question string) string {
	c.say("334 " + base64.StdEncoding.EncodeToString([]byte(question)))
	line, _ := c.ReadLine()
	return decode(line)
}

func decode(text string) string {
	data, _ := base64.StdEncoding.DecodeString(text) // invalid base64 then fails as a wrong password
	return string(data)
}
