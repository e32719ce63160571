package farm_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// client is a farm's client, with a lane.
type client struct {
	*rig.Caller
	program *rig.Program
}

func TestClientsGetOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	hub := serve(t, nil, "--hub", listenAddress(t), "--no-browser")
	worker := serve(t, nil, "--join", hub.invite("w"))
	awaitHealth(hub.lane("operator"), "up", "w")
	join := func(name, lane string) client {
		program := rig.NewProgram(t, "CDP_NODE_JOIN="+hub.invite(name, "--role", "client"))
		return client{program.Lane(lane), program}
	}
	ada, bob := join("ada", "bank"), join("bob", "own")
	eye := rig.NewProgram(t, "CDP_NODE_JOIN="+hub.invite("eye", "--role", "observer"))
	site := rig.Serve(t, rig.Routes{"/": `<title>Vault</title><input type="file" id="up" webkitdirectory>`, "/plain": ""})
	overheard := subscribeAll(t, bob.Client.Conn, "cdp.events.>", "cdp.tenant.ada.>", "cdp.live.>")
	heard := subscribeAll(t, ada.Client.Conn, "cdp.events.*.*.console")[0]
	tab := ada.Visit(site.URL).Text("targetId")
	bob.Visit(site.URL + "/plain")

	t.Run("a client follows its own events live", func(t *testing.T) {
		rig.Eventually(t, "the line comes", func() bool {
			ada.Eval(`console.log("private line")`)
			message, err := heard.NextMsg(200 * time.Millisecond)
			return err == nil && message.Subject == "cdp.events.w."+tab+".console" && strings.Contains(string(message.Data), "private line")
		})
	})

	refusesTab := func(t *testing.T) {
		for tool, args := range map[string]M{
			"chrome_evaluate": {"expression": "document.title"}, "chrome_console": {}, "chrome_network": {}, "chrome_snapshot": {},
			"chrome_screenshot": {}, "chrome_tab": {"action": "select"}, "chrome_cdp": {"method": "Page.getFrameTree"},
		} {
			args["targetId"] = tab
			rig.Parse(t, bob.Send(bob.Request(tool, args)).JSON).Failed("not_found").Lacks("Vault", "private", "bank")
		}
		for _, control := range []string{wire.ControlTake, wire.ControlRecord, wire.ControlBody, wire.ControlTimeline} {
			rig.Parse(t, bob.Client.Control(t.Context(), control, M{"panel": "p", "targetId": tab}).JSON).Failed("not_found")
		}
	}
	t.Run("another's tab does not exist", func(t *testing.T) {
		refusesTab(t)
		bob.Call("chrome_list_targets", nil).Want("targets.#.lane", []string{"own"}).Lacks(tab)
		bob.Call("browser_status", nil).Want("lanes.active.#.name", []string{"own"}).Lacks("bank")
		bob.Control(wire.ControlWatch, wire.WatchArgs{Panel: "p", View: "stolen", Live: tab}).Want("lanes.#.name", []string{"own"}).Lacks(tab)
		bob.Call("browser_run", M{"code": "print(tool('chrome_list_targets'))"}).Has("stdout", "/plain").Lacks(tab)

		pictures := subscribeAll(t, ada.Client.Conn, wire.LiveSubject("*", "*", "hers"))[0]
		rig.Eventually(t, "its owner sees it", func() bool {
			ada.Control(wire.ControlWatch, wire.WatchArgs{Panel: "q", View: "hers", Live: tab})
			ada.Eval(`document.body.append(".")`)
			_, err := pictures.NextMsg(200 * time.Millisecond)
			return err == nil
		})
	})

	t.Run("the hub leaves what a page says alone", func(t *testing.T) {
		// The path is a real one, in the part of the worker's home that files are fetched from.
		path := filepath.Join(worker.Home, "output", "kept.txt")
		rig.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		rig.Check(t, os.WriteFile(path, []byte("the worker's"), 0o600))
		said := M{"lane": "ada/x", "path": path, "targetId": "T", "node": "n", "code": "timeout"}
		ada.Call("chrome_evaluate", M{"expression": `({lane: "ada/x", path: "` + path + `", targetId: "T", node: "n", code: "timeout"})`}).
			Want("value", said).Want("targetId", tab).Want("node", "w")
	})

	t.Run("a folder crosses the farm", func(t *testing.T) {
		rig.Check(t, os.MkdirAll(filepath.Join(ada.WorkDir, "album", "2027"), 0o700))
		rig.Check(t, os.WriteFile(filepath.Join(ada.WorkDir, "album", "2027", "名.txt"), []byte("one"), 0o600))
		ada.Call("chrome_fill", M{"fields": []M{{"selector": "#up", "files": []string{"album"}}}})
		ada.Sees(`[up.files[0].webkitRelativePath, await up.files[0].text()]`, []string{"album/2027/名.txt", "one"})
	})

	t.Run("a closed tab's log stays its owner's", func(t *testing.T) {
		ada.Call("browser_lane", M{"action": "close"})
		ada.Call("chrome_console", M{"targetId": tab}).Has("entries.0.text", "private line")
		refusesTab(t)
	})

	t.Run("only an observer reads all", func(t *testing.T) {
		bob.Eval(`console.log("his own")`)
		for name, reader := range map[string]*rig.Program{"ada": ada.program, "bob": bob.program, "eye": eye} {
			output := reader.Run("tail", "--no-follow", "--json")
			got := []bool{strings.Contains(output.Stdout, "private line"), strings.Contains(output.Stdout, "his own")}
			want := []bool{name != "bob", name != "ada"}
			if !slices.Equal(got, want) || output.Code != 0 || output.Stderr != "" || strings.Contains(output.Stdout, "withheld") {
				t.Errorf("%s read %v, want %v, and was told %q", name, got, want, output.Stderr)
			}
		}
		if texts := history(bob.program, "--lane", "ada/bank"); len(texts) > 0 {
			t.Errorf("naming another's lane gave %q", texts)
		}
		// What the hub sends is confined, whatever a client's own program makes of it.
		conn := bob.Client.Conn
		stored, err := conn.Request("cdp.client.bob.js.DIRECT.GET.EVENTS_w", []byte(`{"last_by_subj":"cdp.events.w.`+tab+`.console"}`), rig.Patience)
		rig.Check(t, err)
		rig.Parse(t, stored.Data).Want("type", "withheld").Lacks("private", "bank")
		for _, subscription := range overheard {
			for message, err := subscription.NextMsg(0); err == nil; message, err = subscription.NextMsg(0) {
				if !strings.Contains(string(message.Data), `"lane":"bob/own"`) && !strings.HasPrefix(message.Subject, "cdp.events.bob.") {
					t.Errorf("another client overheard %s: %.200s", message.Subject, message.Data)
				}
			}
		}
	})
}

func subscribeAll(t *testing.T, conn *nats.Conn, subjects ...string) (all []*nats.Subscription) {
	t.Helper()
	for _, subject := range subjects {
		subscription, err := conn.SubscribeSync(subject)
		rig.Check(t, err)
		all = append(all, subscription)
	}
	rig.Check(t, conn.Flush())
	return all
}
