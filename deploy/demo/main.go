// Command demo serves a page with a bug in it, and finds the bug with the
// cdp-node binary that it is given.
package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

//go:embed shop
var shop embed.FS

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: demo PATH-TO-CDP-NODE")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func serveShop() *httptest.Server {
	pages, _ := fs.Sub(shop, "shop")
	routes := http.NewServeMux()
	routes.Handle("/", http.FileServerFS(pages))
	routes.HandleFunc("POST /api/orders", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"problem": "out of stock"}`, http.StatusInternalServerError)
	})
	return httptest.NewServer(routes)
}

func run(binary string) (err error) {
	site := serveShop()
	defer site.Close()
	home, err := os.MkdirTemp("", "cdp-node-demo-")
	if err != nil {
		return err
	}
	node := func(args ...string) ([]byte, error) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		cmd := exec.CommandContext(ctx, binary, args...)
		cmd.Env = append(os.Environ(), "CDP_NODE_HOME="+home)
		cmd.Stderr = os.Stderr
		return cmd.Output()
	}
	defer func() {
		_, stopErr := node("stop")
		err = errors.Join(err, stopErr, os.RemoveAll(filepath.Join(home, "profile")))
	}()

	// Each step is a tool call, and how to say its result: a format, and paths into the JSON.
	for _, step := range []struct{ call, format, paths string }{
		{"chrome_navigate url=" + site.URL, "Opened %q (status %s)", "title status"},
		{"chrome_snapshot", "%s", "snapshot"},
		{"chrome_type name=Coupon text=TEA10", "The field holds %q", "value"},
		{"chrome_click selector=#checkout", "Clicked, and it caused %s error and %s failed request", "effects.errors.# effects.failedRequests.#"},
		{"chrome_console level=error text=uncaught", "Console error: %s\nat %s:%s", "entries.0.text entries.0.url entries.0.line"},
		{"chrome_network failed=true", "Failed request: %s %s answered %s", "requests.0.method requests.0.url requests.0.status"},
		{"chrome_screenshot persist=true", "Screenshot: %s", "path"},
	} {
		fmt.Printf("\n$ cdp-node call %s\n", step.call)
		result, err := node(append([]string{"call"}, strings.Fields(step.call)...)...)
		if err != nil {
			return fmt.Errorf("the call gave %s: %w", result, err)
		}
		var values []any
		for _, value := range gjson.GetManyBytes(result, strings.Fields(step.paths)...) {
			if !value.Exists() {
				return fmt.Errorf("the call gave %s", result)
			}
			values = append(values, value.String())
		}
		fmt.Println("  " + strings.ReplaceAll(fmt.Sprintf(step.format, values...), "\n", "\n  "))
	}
	return nil
}
