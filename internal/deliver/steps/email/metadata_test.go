package email

import (
	"net"
	"strconv"
	"testing"
	"time"

	"mizzen.dev/mizzen/test/fakenet"
)

func TestNoMailGoesToAMetadataAddress(t *testing.T) {
	ctx, server := fakenet.AsMetadata(t)
	host, port, _ := net.SplitHostPort(server)
	number, err := strconv.Atoi(port)
	if err != nil {
		t.Fatal(err)
	}
	p := letter(number)
	p.From.Host = host
	fakenet.RequireRefused(t, "the mail", sender{timeout: time.Minute}.submit(ctx, p.From, composed(t, p)))
}
