package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

// front is one way to call a tool. It gives the time that its caller sees, and the result as text.
type front struct {
	name   string
	server *server
	call   func(tool string, args object) (ms float64, result string)
}

func stopwatch(call func(tool string, args object) string) func(string, object) (float64, string) {
	return func(tool string, args object) (_ float64, result string) {
		var took samples
		took.time(func() { result = call(tool, args) })
		return took[0], result
	}
}

// timedScript makes one call as a script would. The result goes to a file, since output is cut.
const timedScript = `import json, time
name, args = json.loads(%q)
began = time.perf_counter()
result = tool(name, **args)
print((time.perf_counter() - began) * 1000)
json.dump(result, open(%q, "w"), separators=(",", ":"))`

func frontsOf(local, hub *server) []front {
	viaNATS := func(s *server) func(string, object) (float64, string) {
		return stopwatch(func(tool string, args object) string { return s.call(tool, args).Raw })
	}
	mcp := startMCP(local.command(binary, "mcp"))
	nodeJS := filepath.Join(root, ".tools/dsh/node_modules/.bin/node")
	dsh := startTalker(local.command(nodeJS, filepath.Join(root, "bench/testdata/dsh.mjs")))
	return []front{
		{"NATS", local, viaNATS(local)},
		{"HTTP", local, stopwatch(func(tool string, args object) string {
			body := bytes.NewReader(must(json.Marshal(args)))
			request := must(http.NewRequest(http.MethodPost, local.HTTP+"/v1/tools/"+tool, body)) //nolint:noctx // The node bounds it.
			request.Header.Set("Authorization", "Bearer "+local.Token)
			response := must(http.DefaultClient.Do(request))
			defer response.Body.Close()
			return string(must(io.ReadAll(response.Body)))
		})},
		{"MCP", local, stopwatch(func(tool string, args object) string { return mcp.call(tool, args).text })},
		{"DSH", local, func(tool string, args object) (float64, string) {
			dsh.say(object{"tool": tool, "args": args})
			reply := gjson.ParseBytes(dsh.hear())
			return reply.Get("ms").Num, reply.Get("text").Str
		}},
		{"Python", local, func(tool string, args object) (float64, string) {
			path := filepath.Join(local.workDir, "result.json")
			ran := local.call("browser_run", object{"code": fmt.Sprintf(timedScript, must(json.Marshal([]any{tool, args})), path)})
			return gjson.Parse(ran.Get("stdout").Str).Num, string(must(os.ReadFile(path)))
		}},
		{"CLI", local, stopwatch(func(tool string, args object) string {
			return local.cli("call", tool, string(must(json.Marshal(args))))
		})},
		{"Hub", hub, viaNATS(hub)},
	}
}

// timeFronts prints the median time of each job through each front, on an input and on one ten times as large.
func timeFronts(pages site) {
	const groups = "CDP_NODE_GROUPS=emulate=true,route=true,storage=true,trace=true,pdf=true,webmcp=true"
	const retention = "CDP_NODE_RETAIN_PER_SUBJECT=1000000"
	local := startServer(groups, retention)
	hub := startServer(fmt.Sprint("CDP_NODE_HUB=127.0.0.1:", freePort()), "CDP_NODE_NO_BROWSER=true")
	startServer("CDP_NODE_JOIN="+hub.cli("invite", "worker"), groups, retention)
	fronts := frontsOf(local, hub)
	head := []string{"Job, in ms", "Size"}
	for _, f := range fronts {
		head = append(head, f.name)
	}
	printHead(append(head, "Growth")...)
	for _, sc := range scenes(pages) {
		sc.jobs = slices.DeleteFunc(sc.jobs, func(j job) bool { return !chosen.MatchString(j.tool + j.variant) })
		if len(sc.jobs) == 0 {
			continue
		}
		sizes := slices.Compact([]int{sc.size, 10 * sc.size})
		var medians [][][]float64 // By size, job and front.
		for _, size := range sizes {
			medians = append(medians, sc.time(fronts, size))
		}
		for i, j := range sc.jobs {
			for step, size := range sizes {
				row := []string{"`" + j.tool + "`" + j.variant, ""}
				if size > 0 {
					row[1] = fmt.Sprint(size, " ", sc.unit)
				}
				for _, ms := range medians[step][i] {
					row = append(row, figure(ms))
				}
				growth := ""
				if step > 0 {
					growth = fmt.Sprintf("%.1f×", medians[step][i][0]/medians[0][i][0])
				}
				printRow(append(row, growth)...)
			}
		}
	}
}

// time gives, for each job, its median through each front.
func (sc scene) time(fronts []front, size int) (medians [][]float64) {
	for _, s := range []*server{fronts[0].server, fronts[len(fronts)-1].server} {
		for _, name := range s.call("browser_lane", object{"action": "list"}).Get("lanes.#.name").Array() {
			s.call("browser_lane", object{"action": "close", "lane": name.Str})
		}
		sc.setUp(s, size)
	}
	for _, j := range sc.jobs {
		medians = append(medians, j.time(fronts, size))
	}
	return medians
}

func (j job) time(fronts []front, size int) (medians []float64) {
	times := make([]samples, len(fronts))
	inTurns(len(fronts), 15, 2*time.Second, func(i, round int) {
		f := fronts[i]
		err := attempt(func() {
			args, verify := j.round(f.server, size)
			if j.tool != "browser_status" {
				args["lane"] = "default"
			}
			ms, result := f.call(j.tool, args)
			ensure(!gjson.Get(result, "code").Exists(), "%.300s", result)
			verify(result)
			if round > 0 {
				times[i] = append(times[i], ms)
			}
		})
		ensure(err == nil, "%s%s through %s: %v", j.tool, j.variant, f.name, err)
	})
	for _, t := range times {
		medians = append(medians, t.median())
	}
	return medians
}
