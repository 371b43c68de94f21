package logging

import (
	"bytes"
	"fmt"
	"io"

	"k8s.io/klog/v2"
)

// ANSI colour codes.
const (
	red    = 31
	yellow = 33
	cyan   = 36
)

func logInColour(out io.Writer) {
	for severity, code := range map[string]int{"INFO": cyan, "WARNING": yellow, "ERROR": red, "FATAL": red} {
		klog.SetOutputBySeverity(severity, colourWriter{out: out, code: code})
	}
}

// colourWriter colours each entry that klog gives it: the header and message, but not the values after them.
type colourWriter struct {
	out  io.Writer
	code int
}

func (w colourWriter) Write(entry []byte) (int, error) {
	end := len(bytes.TrimRight(entry, "\n"))
	if i := bytes.Index(entry, []byte(`" `)); i >= 0 {
		end = i + 1
	}
	if _, err := fmt.Fprintf(w.out, "\x1b[%dm%s\x1b[0m%s", w.code, entry[:end], entry[end:]); err != nil {
		return 0, err
	}
	return len(entry), nil
}
