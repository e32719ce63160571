package farm_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/internal/roster"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func TestBadJoinsAreNamed(t *testing.T) {
	t.Parallel()
	hub := serve(t, nil, "--hub", listenAddress(t))
	text := hub.invite("w")
	worker := serve(t, nil, "--join", text)
	code, err := roster.ParseCode(" " + text[:20] + "\r\n" + text[20:] + "\n")
	rig.Check(t, err)
	wrong, unreachable, impostor := code, code, code
	wrong.Secret, unreachable.Address, impostor.Pin = "guess", listenAddress(t), make([]byte, 32)
	for says, join := range map[string]string{
		"not a join code": "hello", "cut off": text[:len(text)-9], "wrong, or was revoked": wrong.String(),
		"cannot reach the hub": unreachable.String(), "certificate differs": impostor.String(), "already": text,
	} {
		if output := rig.NewProgram(t).Run("serve", "--join", join); output.Code != 1 || !strings.Contains(output.Stderr,
			says) || !strings.Contains(output.Stderr, "hint:") {
			t.Errorf("want %q, got %+v", says, output)
		}
	}
	if err := code.Probe(t.Context(), "0.0.1", "any"); err == nil || !strings.Contains(err.Error(), "another version") {
		t.Errorf("another version gave %v", err)
	}
	for _, args := range [][]string{{"invite", "W"}, {"invite", "hub"}, {"invite", "a.b"}, {"revoke", "nobody"}, {"drain", "nobody"}} {
		if output := hub.Run(args...); output.Code != 1 || !strings.Contains(output.Stderr, "hint:") {
			t.Errorf("%v gave %+v", args, output)
		}
	}
	if output := worker.Run("invite", "x"); !strings.Contains(output.Stderr, "not the hub") {
		t.Errorf("invite on a worker gave %+v", output)
	}

	// A hub with a browser takes lanes itself.
	c := hub.lane("a")
	awaitHealth(c, "up", "w")
	here := c.Call("chrome_evaluate", M{"expression": "1"}).Text("node")
	if there := c.Call("chrome_evaluate", M{"expression": "1", "lane": "b"}).Text("node"); (here == "w") == (there == "w") {
		t.Errorf("the lanes are on %s and %s", here, there)
	}
	hub.Run("revoke", "w")
	c.Fails("node_lost", "chrome_evaluate", M{"expression": "1", "lane": map[bool]string{true: "a", false: "b"}[here == "w"]})
	select {
	case <-worker.ended:
	case <-time.After(rig.Patience):
	}
	if !strings.Contains(worker.said(), "was revoked") {
		t.Errorf("the revoked worker said %s", worker.said())
	}
	rig.NotStored(t, hub.Home, code.Secret)
}

// TestMembersReachOnlyWhatIsTheirs sends from a member's own NATS server, as anyone with its credentials could.
func TestMembersReachOnlyWhatIsTheirs(t *testing.T) {
	t.Parallel()
	hub := serve(t, nil, "--hub", listenAddress(t), "--no-browser")
	victim := serve(t, nil, "--join", hub.invite("victim"), "--label", "victim")
	other := serve(t, nil, "--join", hub.invite("other"))
	observerHome := rig.NewProgram(t, "CDP_NODE_JOIN="+hub.invite("eye", "--role", "observer"))
	rig.Parse(t, []byte(observerHome.Run("call", "chrome_list_targets").Stdout)).Failed("blocked")
	observer, c := (&process{Program: observerHome, t: t}).lane("a"), hub.lane("a")
	awaitHealth(observer, "up", "victim", "other")
	c.Call("browser_lane", M{"action": "open", "labels": []string{"victim"}})

	subscribe := func(conn *nats.Conn, subject string) *nats.Subscription {
		subscription, err := conn.SubscribeSync(subject)
		rig.Check(t, err)
		return subscription
	}
	fromWorker, atVictim := other.lane("x").Client.Conn, subscribe(victim.lane("x").Client.Conn, "cdp.node.victim.>")
	overheard := []*nats.Subscription{subscribe(fromWorker, "cdp.events.victim.>"), subscribe(fromWorker, "cdp.node.victim.>"),
		subscribe(fromWorker, "_INBOX_hub.>"), subscribe(fromWorker, "_INBOX_other.>")}
	watched := subscribe(observer.Client.Conn, "cdp.events.victim.*.console")
	const call = `{"lane": "a", "expression": "console.log('intruded')"}`
	for conn, name := range map[*nats.Conn]string{fromWorker: "other", observer.Client.Conn: "eye"} {
		for _, subject := range []string{"cdp.node.victim.tools.chrome_evaluate", "cdp.client.victim.tools.chrome_evaluate",
			"$JS.victim.API.STREAM.INFO.EVENTS"} {
			rig.Check(t, conn.PublishRequest(subject, "_INBOX_hub.victim.link.x", []byte(call)))
			rig.Check(t, conn.PublishRequest(subject, "_INBOX_"+name+".x", []byte(call)))
		}
	}
	rig.Check(t, fromWorker.PublishRequest("$JS.hub.API.DIRECT.GET.EVENTS_victim", "_INBOX_other.x", []byte(`{"seq": 1}`)))
	rig.Check(t, fromWorker.PublishRequest("cdp.hello.other", "cdp.node.victim.tools.chrome_evaluate", []byte(call)))
	rig.Eventually(t, "the observer sees live events", func() bool {
		c.Eval("console.log('allowed')")
		_, err := watched.NextMsg(100 * time.Millisecond)
		return err == nil
	})
	for message, err := atVictim.NextMsg(0); err == nil; message, err = atVictim.NextMsg(0) {
		if string(message.Data) == call {
			t.Errorf("%s reached the victim", message.Subject)
		}
	}
	for _, subscription := range overheard {
		if message, err := subscription.NextMsg(0); err == nil && string(message.Data) != call {
			t.Errorf("a worker overheard %s", message.Subject)
		}
	}

	// A guest cannot have an answer sent anywhere but to its own inbox: not as a call, and not into a stream of the hub's.
	elsewhere := []string{
		"cdp.node.victim.control.stop", "cdp.control.stop", "cdp.tools.browser_lane", "cdp.in.forged", "cdp.state.forged", "_INBOX_hub.forged",
	}
	var atHub []*nats.Subscription
	for _, subject := range elsewhere {
		atHub = append(atHub, subscribe(c.Client.Conn, subject))
	}
	rig.Check(t, c.Client.Conn.Flush())
	for _, subject := range elsewhere {
		for _, api := range []string{"$JS.hub.API", "$JS.API", "cdp.client.eye.js"} {
			rig.Check(t, observer.Client.Conn.PublishRequest(api+".DIRECT.GET.EVENTS", subject, []byte(`{"seq": 1}`)))
			rig.Check(t, observer.Client.Conn.PublishRequest(api+".STREAM.LIST", subject, nil))
		}
	}
	_, err := observer.Client.Conn.Request("cdp.client.eye.js.DIRECT.GET.EVENTS", []byte(`{"seq": 1}`), rig.Patience)
	rig.Check(t, err)
	rig.Check(t, c.Client.Conn.Flush())
	for _, subscription := range atHub {
		if message, err := subscription.NextMsg(0); err == nil {
			t.Errorf("an answer landed on %s", message.Subject)
		}
	}
	c.Sees("1 + 1", 2)
	if texts := history(observerHome); len(texts) == 0 || slices.Contains(texts, "intruded") {
		t.Errorf("the observer reads %v", texts)
	}
	rig.Parse(t, observer.Client.Control(t.Context(), wire.ControlRelease, M{"lane": "a"}).JSON).Failed("blocked")
	for _, api := range []string{"$JS.hub.API", "cdp.client.eye.js"} {
		if reply, err := observer.Client.Conn.Request(api+".DIRECT.GET.STATE", []byte(`{"seq": 1}`), time.Second); err == nil {
			t.Errorf("an observer read the hub's state: %s", reply.Data)
		}
	}
}
