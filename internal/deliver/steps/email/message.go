package email

import (
	"crypto/rand"
	"fmt"
	netmail "net/mail"
	"strings"

	"github.com/wneessen/go-mail"

	"mizzen.dev/mizzen/internal/deliver/redact"
)

func compose(p params) (*mail.Msg, error) {
	from, err := parseAddress("from.address", p.From.Address)
	if err != nil {
		return nil, err
	}
	if p.From.Alias != "" {
		from.Name = oneLine(p.From.Alias)
	}
	if len(p.To) == 0 {
		return nil, redact.Safe("the list of recipients is empty")
	}
	var recipients []*netmail.Address
	for i, text := range p.To {
		to, err := parseAddress(fmt.Sprintf("to[%d]", i), text)
		if err != nil {
			return nil, err
		}
		recipients = append(recipients, to)
	}

	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	message.FromMailAddress(from)
	message.ToMailAddress(recipients...)
	message.Subject(oneLine(p.Content.Subject))
	// The library's own ID would end in the pod's name, and not in the sender's domain.
	message.SetMessageIDWithValue(rand.Text() + from.Address[strings.LastIndex(from.Address, "@"):])
	message.SetBodyString(mail.TypeTextHTML, p.Content.Body)
	return message, nil
}

func parseAddress(field, text string) (*netmail.Address, error) {
	address, err := netmail.ParseAddress(text)
	if err != nil || strings.ContainsAny(text, "\r\n") {
		return nil, redact.Safe(field + " is not one mail address")
	}
	address.Name = oneLine(address.Name)
	return address, nil
}

// oneLine prepares a user's text for a header: each run of line breaks, tabs and spaces becomes one space.
// The library would fold a long run into a line of blanks, which some mail software takes for the end of the headers.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n", r) }), " ")
}
