// Command files writes all of the image but its program into a folder. The Dockerfile and `make image` both run it, at the top
// of the checkout. It takes nothing from the system that it runs on.
package main

import (
	"encoding/pem"
	"errors"
	"io/fs"
	"log"
	"os"
	"path/filepath"

	"golang.org/x/crypto/x509roots/fallback/bundle"

	"mizzen.dev/mizzen/hack/dist/licenses"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: files ARCHITECTURE FOLDER")
	}
	if err := write(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func write(architecture, root string) error {
	// KubeVela's chart mounts nothing writable, so the image brings the folders for scratch files and logs.
	for _, name := range []string{"tmp", "var/log"} {
		folder := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(folder, 0o755), os.Chmod(folder, fs.ModeSticky|0o777)); err != nil {
			return err
		}
	}
	copied, err := licenses.Of("./cmd/mizzen-core", "linux", architecture)
	if err != nil {
		return err
	}
	for _, file := range append(copied, licenses.File{Name: "LICENSE", Source: "LICENSE"}) {
		content, err := os.ReadFile(file.Source)
		if err != nil {
			return err
		}
		if err := writeFile(filepath.Join(root, file.Name), content); err != nil {
			return err
		}
	}
	return writeFile(filepath.Join(root, "etc/ssl/certs/ca-certificates.crt"), authorities())
}

// authorities returns Mozilla's root certificates, in the version that go.mod pins. They are a file, and not linked into the
// program as a fallback, because Go drops a fallback as soon as a user mounts one certificate of their own.
func authorities() (text []byte) {
	for root := range bundle.Roots() {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
	}
	return text
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}
