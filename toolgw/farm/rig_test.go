package farm_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/internal/app/node"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

type M = rig.Map

func TestMain(m *testing.M) { rig.Main(m) }

// process is a node that runs as a process of its own.
type process struct {
	*rig.Program
	t       testing.TB
	command []string
	ended   chan struct{}
}

// serve runs a node in a new home. launcher, if any, goes before the command.
func serve(t testing.TB, launcher []string, args ...string) *process {
	p := &process{Program: rig.NewProgram(t), t: t, command: slices.Concat(launcher, []string{rig.Binary(t), "serve"}, args)}
	p.start()
	return p
}

func (p *process) start() {
	p.t.Helper()
	log, err := os.Create(filepath.Join(p.WorkDir, "stderr"))
	rig.Check(p.t, err)
	defer log.Close()
	cmd := exec.Command(p.command[0], p.command[1:]...) //nolint:noctx // The cleanup ends it.
	cmd.Env, cmd.Stderr = p.Env, log
	rig.Check(p.t, cmd.Start())
	ended := make(chan struct{})
	go func() { _ = cmd.Wait(); close(ended) }()
	p.ended = ended
	p.t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		if <-ended; p.t.Failed() {
			p.t.Logf("%s said: %.3000s", p.Home, p.said())
		}
	})
	rig.Eventually(p.t, "the node serves", func() bool {
		select {
		case <-ended:
			p.t.Fatalf("the node ended: %s", p.said())
		default:
		}
		return strings.Contains(p.said(), "is serving")
	})
}

func (p *process) said() string {
	text, _ := os.ReadFile(filepath.Join(p.WorkDir, "stderr"))
	return string(text)
}

func (p *process) invite(name string, args ...string) string {
	p.t.Helper()
	output := p.Run(append([]string{"invite", name}, args...)...)
	if output.Code != 0 || strings.Count(output.Stdout, "\n") != 1 {
		p.t.Fatalf("invite gave %+v", output)
	}
	return strings.TrimSpace(output.Stdout)
}

// lane calls the node that runs now.
func (p *process) lane(name string) *rig.Caller {
	p.t.Helper()
	client, _, err := node.Dial(p.Home)
	rig.Check(p.t, err)
	p.t.Cleanup(client.Conn.Close)
	return &rig.Caller{T: p.t, Client: client, Lane: name, WorkDir: p.WorkDir}
}

func awaitHealth(c *rig.Caller, health string, names ...string) {
	c.T.Helper()
	for _, name := range names {
		rig.Eventually(c.T, name+" is "+health, func() bool {
			return c.Control(wire.ControlStatus, nil).Text(`nodes.#(name=="`+name+`").health`) == health
		})
	}
}

func listenAddress(t testing.TB) string { return fmt.Sprint("127.0.0.1:", rig.FreePort(t)) }

// history reads, through the command line, the console texts that a node can see.
func history(p *rig.Program, args ...string) (texts []string) {
	for line := range strings.Lines(p.Run(append([]string{"tail", "--no-follow", "--json", "--kind", "console"}, args...)...).Stdout) {
		texts = append(texts, gjson.Get(line, "data.text").Str)
	}
	return texts
}
