package email

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"mime"
	"mime/quotedprintable"
	"net/mail"
	"strings"
	"time"

	"mizzen.dev/mizzen/internal/deliver/redact"
)

const headerWidth = 78

// message is a mail with its envelope.
type message struct {
	from string
	to   []string
	text []byte
}

// oneLine keeps users' text from starting a header of its own.
var oneLine = strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ")

func compose(p params, now time.Time) (message, error) {
	from, err := parseAddress("from.address", p.From.Address)
	if err != nil {
		return message{}, err
	}
	if p.From.Alias != "" {
		from.Name = oneLine.Replace(p.From.Alias)
	}
	if len(p.To) == 0 {
		return message{}, redact.Safe("the list of recipients is empty")
	}
	m := message{from: from.Address}
	var recipients []string
	for i, text := range p.To {
		to, err := parseAddress(fmt.Sprintf("to[%d]", i), text)
		if err != nil {
			return message{}, err
		}
		m.to, recipients = append(m.to, to.Address), append(recipients, to.String())
	}

	var text bytes.Buffer
	for _, header := range []string{
		"From: " + from.String(),
		"To: " + strings.Join(recipients, ", "),
		"Subject: " + mime.QEncoding.Encode("utf-8", oneLine.Replace(p.Content.Subject)),
		"Date: " + now.Format(time.RFC1123Z),
		"Message-ID: <" + rand.Text() + from.Address[strings.LastIndex(from.Address, "@"):] + ">",
		"MIME-Version: 1.0",
		"Content-Type: text/html; charset=UTF-8",
		"Content-Transfer-Encoding: quoted-printable",
	} {
		text.WriteString(folded(header) + "\r\n")
	}
	text.WriteString("\r\n")
	body := quotedprintable.NewWriter(&text)
	if _, err := body.Write([]byte(p.Content.Body)); err != nil {
		return message{}, err
	}
	err = body.Close()
	m.text = text.Bytes()
	return m, err
}

func parseAddress(field, text string) (*mail.Address, error) {
	address, err := mail.ParseAddress(text)
	if err != nil || strings.ContainsAny(text, "\r\n") {
		return nil, redact.Safe(field + " is not one mail address")
	}
	return address, nil
}

// folded breaks a header at its spaces, since servers refuse long lines.
func folded(header string) string {
	var b strings.Builder
	width := 0
	for i, word := range strings.Split(header, " ") {
		if i > 1 && word != "" && width+1+len(word) > headerWidth {
			b.WriteString("\r\n")
			width = 0
		}
		if i > 0 {
			word = " " + word
		}
		b.WriteString(word)
		width += len(word)
	}
	return b.String()
}
