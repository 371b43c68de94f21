package email

import (
	"cmp"
	"net"

	"mizzen.dev/mizzen/internal/deliver/redact"
)

// maxServerBytes is far more than a server has to say. The library would read a line of any length.
const maxServerBytes = 1 << 20

// limitedConn limits what a server may send, and keeps the first error of the connection. A mail.SendError keeps only
// that error's text, while its type decides whether the step's failure is transient.
type limitedConn struct {
	net.Conn
	read int
	err  error
}

func (c *limitedConn) Read(p []byte) (int, error) {
	if c.read > maxServerBytes {
		return 0, c.record(redact.Safe("the mail server's answers are too long"))
	}
	n, err := c.Conn.Read(p)
	c.read += n
	return n, c.record(err)
}

func (c *limitedConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	return n, c.record(err)
}

func (c *limitedConn) record(err error) error {
	c.err = cmp.Or(c.err, err)
	return err
}
