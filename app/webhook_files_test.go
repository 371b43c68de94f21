package app

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/cert"
)

func writeFiles(t *testing.T, dir string, files map[string][]byte) {
	t.Helper()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Error(err)
		}
	}
}

func TestTheWaitForTheCertificate(t *testing.T) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("localhost", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	type files = map[string][]byte
	pair := files{"tls.crt": certificate, "tls.key": key}
	for name, tc := range map[string]struct {
		atFirst, after31s files
		took              time.Duration
		problem           string
	}{
		"a pair that is there costs no wait":   {atFirst: pair},
		"a late pair is seen at the next look": {atFirst: files{"tls.crt": nil, "tls.key": nil}, after31s: pair, took: 32 * time.Second},
		"both files are named":                 {took: 90 * time.Second, problem: "tls.crt is missing and tls.key is missing;"},
		"the last state is the one reported":   {after31s: files{"tls.crt": certificate, "tls.key": nil}, took: 90 * time.Second, problem: ": tls.key is empty;"},
		"any text will not do":                 {atFirst: files{"tls.crt": []byte("x"), "tls.key": key}, took: 90 * time.Second, problem: "are not a key pair"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			writeFiles(t, dir, tc.atFirst)
			synctest.Test(t, func(t *testing.T) {
				defer time.AfterFunc(31*time.Second, func() { writeFiles(t, dir, tc.after31s) }).Stop()
				begin := time.Now()
				err := waitForCertificate(t.Context(), dir)
				if took := time.Since(begin); took != tc.took {
					t.Errorf("took %s, want %s", took, tc.took)
				}
				if tc.problem == "" && err != nil {
					t.Errorf("failed: %v", err)
				}
				if tc.problem != "" && (err == nil || !strings.Contains(err.Error(), tc.problem) || !strings.Contains(err.Error(), dir)) {
					t.Errorf("got %v, want the folder and %q", err, tc.problem)
				}
			})
		})
	}
}

func TestAStopSignalEndsTheWaitForTheCertificate(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := waitForCertificate(ctx, t.TempDir()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
