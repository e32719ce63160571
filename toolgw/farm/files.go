package farm

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/internal/atomicfile"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// forward runs a call on the peer. The files that it reads go there first, and those that its result names come back.
func (p *peer) forward(ctx context.Context, s *settings.Settings, parsed toolgw.Parsed, request wire.Request, sent func()) wire.Result {
	defer sent()
	here := wire.Delivery{Home: string(s.Home), Separator: string(filepath.Separator)}
	policy := files.For(s, request.WorkDir)
	moved, err := parsed.WithFilesMoved(func(path string, written bool) (there string, err error) {
		if written { // The peer writes a file of its own, which then comes here.
			here.SaveAs, err = policy.Resolve(path)
			return "", err
		}
		return p.upload(ctx, policy, path)
	})
	if err != nil {
		return wire.Refusal(err)
	}
	if moved != nil {
		request.Args = moved
	}
	callerIsHere := request.Relay.Delivery.Home == ""
	if callerIsHere {
		request.Relay.Delivery = here
	}
	result := p.call(ctx, request, sent)
	for i, file := range result.Files {
		if !callerIsHere {
			file.Folder = files.Output // It only passes through, and so ages out.
		}
		if err := p.download(ctx, file, here); err != nil {
			return wire.Failure(fault.New(fault.From(err).Code, "the call ran, but its file did not arrive: %v", err).
				Next("it is still at %s on node %s", file.Source, p.name))
		}
		result.Files[i].Source = here.PathOf(file)
	}
	if callerIsHere {
		result.Files = nil
	}
	return result
}

// upload copies a file or a folder that the caller named to the peer, and returns its path there.
func (p *peer) upload(ctx context.Context, policy files.Policy, named string) (there string, err error) {
	allowed, err := policy.Uploadable(named)
	if err != nil {
		return "", err
	}
	root := allowed.Path
	upload := rand.Text()
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, walkErr error) error {
		if walkErr != nil || entry.IsDir() {
			return walkErr
		}
		relative, err := filepath.Rel(filepath.Dir(root), path)
		if err != nil {
			return err
		}
		there, err = p.push(ctx, path, piece{Upload: upload, Path: filepath.ToSlash(relative)})
		return err
	})
	return there, err
}

// download puts a file of a result where the result says that it is.
func (p *peer) download(ctx context.Context, file wire.File, here wire.Delivery) error {
	isName := func(part string) bool { return filepath.IsLocal(part) && filepath.Base(part) == part }
	if file.Folder != files.Output && file.Folder != files.Downloads || !isName(file.Unique) || !isName(file.Name) {
		return fmt.Errorf("no file here can be named %.200q", file.Name)
	}
	path := here.PathOf(file)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // The work is done, and each piece has its own bound.
	return atomicfile.Replace(path, func(into io.Writer) error { return p.pull(ctx, piece{Path: file.Source}, into) })
}

// readResult reads a call's answer, pulling it if it was parked.
func (p *peer) readResult(ctx context.Context, reply *nats.Msg) wire.Result {
	if reply.Header.Get(headerParked) == "" {
		return wire.ReadResult(reply.Header, reply.Data)
	}
	var body bytes.Buffer
	if err := p.pull(context.WithoutCancel(ctx), piece{Path: string(reply.Data), Remove: true}, &body); err != nil {
		return wire.Failure(err)
	}
	return wire.ReadResult(reply.Header, body.Bytes())
}
