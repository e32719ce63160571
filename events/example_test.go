package events_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/events"
)

// connect reaches the node in CDP_NODE_HOME.
func connect() *nats.Conn {
	var node struct{ NATS, Token string }
	data, err := os.ReadFile(filepath.Join(os.Getenv("CDP_NODE_HOME"), "node.json"))
	check(err)
	check(json.Unmarshal(data, &node))
	conn, err := nats.Connect(node.NATS, nats.Token(node.Token))
	check(err)
	return conn
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Wait for a page's next error.
func ExampleFollow() {
	conn, ctx := connect(), context.Background()
	defer conn.Close()
	feed, err := events.Follow(ctx, conn, events.Options{Filter: events.Filter{Kinds: []events.Kind{events.KindConsole}, Lane: "shop"}})
	check(err)

	check(conn.Publish("cdp.tools.chrome_evaluate", []byte(`{"lane": "shop", "expression": "console.log('hello'); console.error('no stock')"}`)))

	for event, err := range feed.All(ctx) {
		check(err)
		if line := event.Data.(*events.Console); line.Level == "error" {
			fmt.Println(event.Lane, line.Text)
			break
		}
	}
	// Output: shop no stock
}

// Read one stored event at a time, keeping the place as text in between.
func ExampleFeed_Cursor() {
	conn, ctx := connect(), context.Background()
	defer conn.Close()
	_, err := conn.RequestWithContext(ctx, "cdp.tools.chrome_evaluate", []byte(`{"lane": "count", "expression": "console.log('one'); console.log('two')"}`))
	check(err)
	saved := "0"
	for range 2 {
		after, err := events.ParseCursor(saved)
		check(err)
		feed, err := events.Follow(ctx, conn, events.Options{Filter: events.Filter{Kinds: []events.Kind{events.KindConsole}, Lane: "count"}, After: after})
		check(err)
		event, err := feed.Next(ctx)
		check(err)
		fmt.Println(event.Data.(*events.Console).Text)
		saved = feed.Cursor().String()
		feed.Close()
	}
	// Output:
	// one
	// two
}
