package image

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/klauspost/compress/gzip"
)

// epoch is the time of everything in the image.
var epoch = time.Unix(0, 0).UTC()

// writeTar packs a folder in the order of its names, as root's and with no trace of the umask.
func writeTar(archive, folder string, compress bool) (err error) {
	file, err := os.Create(archive)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	var out io.Writer = file
	if compress {
		compressed := gzip.NewWriter(file)
		defer func() { err = errors.Join(err, compressed.Close()) }()
		out = compressed
	}
	w, files := tar.NewWriter(out), os.DirFS(folder)
	defer func() { err = errors.Join(err, w.Close()) }()
	return fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		return addFile(w, files, name)
	})
}

func addFile(w *tar.Writer, files fs.FS, name string) error {
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		header := &tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o755, ModTime: epoch}
		if info.Mode()&fs.ModeSticky != 0 {
			header.Mode = 0o1777
		}
		return w.WriteHeader(header)
	}
	header := &tar.Header{Name: name, Mode: 0o644, Size: info.Size(), ModTime: epoch}
	if name == Program {
		header.Mode = 0o755
	}
	if err := w.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.Copy(w, file)
	return err
}
