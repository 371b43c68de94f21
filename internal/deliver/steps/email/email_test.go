package email

import (
	"bufio"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http/httptest"
	"net/mail"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	gomail "github.com/wneessen/go-mail"

	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/test/mailserver"
)

func letter(port int) params {
	p := params{From: account{Address: "bot@example.com", Password: "sesame", Host: "127.0.0.1", Port: port}, To: []string{"Ann <ann@example.com>", "bo@example.com"}}
	p.Content.Subject, p.Content.Body = "Released", "<p>done</p>"
	return p
}

func composed(t testing.TB, p params) *gomail.Msg {
	t.Helper()
	m, err := compose(p)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func textOf(t testing.TB, m *gomail.Msg) string {
	t.Helper()
	var text strings.Builder
	if _, err := m.WriteTo(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestSubmitting(t *testing.T) {
	certified := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	defer certified.Close()
	trusting := sender{timeout: time.Minute, roots: x509.NewCertPool()}
	trusting.roots.AddCert(certified.Certificate())

	for name, o := range map[string]mailserver.Options{
		"an open relay":      {},
		"PLAIN after TLS":    {Mechanism: "PLAIN", TLS: certified.TLS},
		"LOGIN after TLS":    {Mechanism: "LOGIN", TLS: certified.TLS},
		"CRAM-MD5":           {Mechanism: "CRAM-MD5"},
		"TLS from the start": {Mechanism: "PLAIN", TLS: certified.TLS, Implicit: true},
	} {
		t.Run(name, func(t *testing.T) {
			o.Password = "sesame"
			server := mailserver.Start(t, o)
			p := letter(server.Port)
			conn, err := net.Dial("tcp", p.From.server())
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			m := composed(t, p)
			if err := trusting.sendOver(t.Context(), conn, o.Implicit, p.From, m); err != nil {
				t.Fatal(err)
			}
			want := mailserver.Mail{
				From: "bot@example.com", To: []string{"ann@example.com", "bo@example.com"}, Encrypted: o.TLS != nil,
				Text: strings.ReplaceAll(textOf(t, m), "\r\n", "\n") + "\n",
			}
			if o.Mechanism != "" {
				want.User = want.From
			}
			if diff := cmp.Diff([]mailserver.Mail{want}, server.Mails()); diff != "" {
				t.Errorf("mails (-want +got):\n%s", diff)
			}
		})
	}

	for name, tc := range map[string]struct {
		options mailserver.Options
		to      string
		want    string
	}{
		"a wrong password":         {mailserver.Options{Mechanism: "PLAIN", Password: "other"}, "bo@example.com", "the mail server answered 535"},
		"an unknown recipient":     {mailserver.Options{}, "unknown@example.com", "the mail server answered 550"},
		"an untrusted certificate": {mailserver.Options{TLS: certified.TLS}, "bo@example.com", "certificate is not trusted"},
	} {
		t.Run(name, func(t *testing.T) {
			server := mailserver.Start(t, tc.options)
			p := letter(server.Port)
			p.To = append(p.To, tc.to)
			err := sender{timeout: time.Minute}.submit(t.Context(), p.From, composed(t, p))
			if err == nil || !strings.Contains(redact.Withhold(err).Error(), tc.want) || len(server.Mails()) > 0 {
				t.Errorf("got %v and %d mails, want %q and none", err, len(server.Mails()), tc.want)
			}
			if again := (sender{timeout: time.Minute}).submit(t.Context(), p.From, composed(t, p)); fmt.Sprint(again) != fmt.Sprint(err) {
				t.Errorf("the first try says %q and the second %q, so each would change status", err, again)
			}
		})
	}
}

func TestThePasswordIsNotSentInTheClear(t *testing.T) {
	server := mailserver.Start(t, mailserver.Options{Mechanism: "LOGIN", Password: "sesame"})
	p := letter(server.Port)
	conn, err := net.Dial("tcp", p.From.server())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	p.From.Host = "mail.example.com" // only the name: the connection is the one above
	if err := (sender{timeout: time.Minute}).sendOver(t.Context(), conn, false, p.From, composed(t, p)); err == nil || !strings.Contains(err.Error(), "offers no TLS") {
		t.Errorf("got %v", err)
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	p := letter(listener.Addr().(*net.TCPAddr).Port)
	if err := (sender{timeout: 50 * time.Millisecond}).submit(t.Context(), p.From, composed(t, p)); err == nil || err.Error() != "no whole reply within 50ms" {
		t.Errorf("got %v", err)
	}
}

func TestABrokenConnectionKeepsItsCause(t *testing.T) {
	for name, tc := range map[string]struct {
		answer string
		want   error
	}{
		"the server hangs up":       {"", io.EOF},
		"the server talks for ever": {strings.Repeat("250-more\r\n", maxServerBytes/5), redact.Safe("the mail server's answers are too long")},
	} {
		t.Run(name, func(t *testing.T) {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			defer listener.Close()
			go func() {
				conn, err := listener.Accept()
				if err != nil {
					return
				}
				defer conn.Close()
				commands := bufio.NewScanner(conn)
				for _, reply := range []string{"220 ready\r\n", "250 hello\r\n"} {
					fmt.Fprint(conn, reply)
					commands.Scan()
				}
				fmt.Fprint(conn, tc.answer) // to MAIL FROM
			}()
			p := letter(listener.Addr().(*net.TCPAddr).Port)
			if err := (sender{timeout: time.Minute}).submit(t.Context(), p.From, composed(t, p)); !errors.Is(err, tc.want) {
				t.Errorf("got %v, want %v", err, tc.want)
			}
		})
	}
}

func TestAnAddressIsExactlyOne(t *testing.T) {
	for _, address := range []string{"", "bo", "a@example.com, b@example.com", "a@example.com\r\nBcc: b@example.com", "a@example.com (x\r\n y)"} {
		p := letter(25)
		p.To[1] = address
		if _, err := compose(p); err == nil || err.Error() != "to[1] is not one mail address" {
			t.Errorf("%q: got %v", address, err)
		}
	}
}

func FuzzTextStaysText(f *testing.F) {
	f.Add("Bot", "Released", "<p>done</p>")
	f.Add("Bot\r\nBcc: x@example.com", "hi\nBcc: x@example.com\r\n\r\nbody", ".\nQUIT")
	f.Add(`"Zoë" <x@example.com>`, strings.Repeat("größer ", 300), strings.Repeat("é=", 900))
	f.Add("", strings.Repeat("word ", 400), "")
	f.Add("a"+strings.Repeat(" ", 200)+"b", "a"+strings.Repeat("\n", 200)+"b", "")
	f.Fuzz(func(t *testing.T, alias, subject, body string) {
		p := letter(25)
		p.From.Alias, p.Content.Subject, p.Content.Body = alias, subject, body
		text := textOf(t, composed(t, p))
		read, err := mail.ReadMessage(strings.NewReader(text))
		if err != nil || len(read.Header) != 8 {
			t.Fatalf("%v, in:\n%s", err, text)
		}
		if headers, _, _ := strings.Cut(text, "\r\n\r\n"); regexp.MustCompile(`(?m)^\s+$`).MatchString(headers) {
			t.Fatalf("a line of the headers is blank:\n%s", text)
		}
		if strings.ContainsAny(subject+body, "\r\x00") || strings.Contains(subject, "=?") {
			return // these have no one right reading
		}
		gotSubject, _ := new(mime.WordDecoder).DecodeHeader(read.Header.Get("Subject"))
		gotBody, _ := io.ReadAll(quotedprintable.NewReader(read.Body))
		if diff := cmp.Diff(strings.Fields(subject+" "+body), strings.Fields(gotSubject+" "+string(gotBody))); diff != "" {
			t.Errorf("subject and body (-want +got):\n%s", diff)
		}
	})
}
