package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"mizzen.dev/mizzen/hack/image"
)

// imageRoot makes a folder with the files of one platform's image, from the folder of its programs.
func imageRoot(p platform, programs string) (image.Root, error) {
	root := image.Root{Architecture: p.arch, Folder: programs + "-image"}
	files := exec.Command("go", "run", "./hack/image/files", p.arch, root.Folder)
	files.Stderr = os.Stderr
	if err := files.Run(); err != nil {
		return root, err
	}
	return root, os.Link(filepath.Join(programs, image.Program), filepath.Join(root.Folder, image.Program))
}

func (r release) writeImage(roots []image.Root) (string, error) {
	archive := filepath.Join(r.dir, fmt.Sprintf("mizzen-%s-image.tar", r.number()))
	digest, err := image.Image{Version: r.version, Commit: r.commit, Roots: roots}.Write(archive)
	if err != nil {
		return "", fmt.Errorf("packing the image: %w", err)
	}
	log.Printf("%s has the image %s", archive, digest)
	return archive, nil
}
