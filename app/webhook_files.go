package app

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
)

const (
	certificateFile = "tls.crt"
	keyFile         = "tls.key"

	// A Secret that is filled after the pod has started takes up to a minute to reach its volume.
	certificateWait     = 90 * time.Second
	certificateInterval = 2 * time.Second
)

func waitForCertificate(ctx context.Context, dir string) error {
	var problem string
	err := wait.PollUntilContextTimeout(ctx, certificateInterval, certificateWait, true, func(context.Context) (bool, error) {
		previous := problem
		problem = certificateProblem(dir)
		if problem != "" && problem != previous {
			klog.InfoS("Waiting for the webhook certificate", "dir", dir, "problem", problem)
		}
		return problem == "", nil
	})
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("no usable certificate in %s (--webhook-cert-dir) after %.0f s: %s; mount a TLS Secret there, or turn --use-webhook off",
		dir, certificateWait.Seconds(), problem)
}

// certificateProblem says what keeps the files in dir from being served, if anything.
func certificateProblem(dir string) string {
	var problems []string
	read := func(name string) []byte {
		content, err := os.ReadFile(filepath.Join(dir, name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			problems = append(problems, name+" is missing")
		case err != nil:
			problems = append(problems, err.Error())
		case len(content) == 0:
			problems = append(problems, name+" is empty")
		}
		return content
	}
	certificate, key := read(certificateFile), read(keyFile)
	if len(problems) > 0 {
		return strings.Join(problems, " and ")
	}
	if _, err := tls.X509KeyPair(certificate, key); err != nil {
		return fmt.Sprintf("%s and %s are not a key pair (%v)", certificateFile, keyFile, err)
	}
	return ""
}
