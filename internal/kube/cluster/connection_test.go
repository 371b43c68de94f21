package cluster

import (
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"testing"
)

// Each new text of an outage would wake every Application on the member, and have its status written.
func TestAConnectionThatIsBrokenOffAlwaysReadsTheSame(t *testing.T) {
	during := func(operation string, cause syscall.Errno) error {
		return &net.OpError{Op: operation, Net: "tcp", Err: os.NewSyscallError(operation, cause)}
	}
	for _, err := range []error{
		io.EOF, fmt.Errorf("handshake: %w", io.ErrUnexpectedEOF),
		during("read", syscall.ECONNRESET), during("write", syscall.ECONNRESET), during("connect", syscall.ECONNRESET), during("write", syscall.EPIPE),
	} {
		if got := stableError(err).Error(); got != "it broke off the connection" {
			t.Errorf("%v reads as %q", err, got)
		}
	}
	if got := stableError(during("connect", syscall.ECONNREFUSED)).Error(); got != "connect: connection refused" {
		t.Errorf("a refusal reads as %q", got)
	}
}
