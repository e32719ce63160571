package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"maps"
	"path"
	"slices"
	"time"
)

// files is the content of an archive, by slash-separated path.
type files map[string][]byte

// stamp is every file's time, so that the same source gives the same checksums.
var stamp = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func tarGzip(folder string, content files) ([]byte, error) {
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressor)
	for _, name := range slices.Sorted(maps.Keys(content)) {
		header := &tar.Header{Name: path.Join(folder, name), Size: int64(len(content[name])), Mode: 0o644, ModTime: stamp}
		if path.Base(name) == "cdp-node" {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(content[name]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressor.Close())
	return out.Bytes(), err
}

func zipped(folder string, content files) ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(content)) {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: path.Join(folder, name), Method: zip.Deflate, Modified: stamp})
		if err != nil {
			return nil, err
		}
		if _, err := file.Write(content[name]); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}
