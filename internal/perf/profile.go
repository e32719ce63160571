// Package perf sums up Chrome's performance traces, CPU profiles and heap snapshots.
package perf

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/mask"
)

// maxListed bounds each list in a summary.
const maxListed = 10

// Source is where a function begins. Lines and columns count from 1.
type Source struct {
	Function string `json:"function,omitempty"`
	URL      string `json:"url,omitempty"`
	Line     int    `json:"line,omitempty"`
	Column   int    `json:"column,omitempty"`
}

// callFrame counts from 0 in a profile, and from 1 in a trace's own events.
type callFrame struct {
	Function string `json:"functionName"`
	URL      string `json:"url"`
	Line     int    `json:"lineNumber"`
	Column   int    `json:"columnNumber"`
}

func (f callFrame) source(shift int) Source {
	if f.URL == "" {
		return Source{Function: cut(f.Function)}
	}
	return Source{Function: cut(f.Function), URL: cutURL(f.URL), Line: f.Line + shift, Column: f.Column + shift}
}

type profileNode struct {
	ID       int       `json:"id"`
	Frame    callFrame `json:"callFrame"`
	Parent   int       `json:"parent"`   // In a trace.
	Children []int     `json:"children"` // In a profile of its own.
}

type sample struct {
	node   int
	at, us float64 // When it was taken, and how long it stands for, in microseconds.
}

// profile is the samples of one thread.
type profile struct {
	frames  map[int]callFrame
	parents map[int]int
	samples []sample // Their times count from the profile's start.
	start   float64
	thread  thread
}

func newProfile() *profile { return &profile{frames: map[int]callFrame{}, parents: map[int]int{}} }

func (p *profile) add(nodes []profileNode, samples []int, deltas []float64) {
	for _, node := range nodes {
		p.frames[node.ID] = node.Frame
		if node.Parent != 0 {
			p.parents[node.ID] = node.Parent
		}
		for _, child := range node.Children {
			p.parents[child] = node.ID
		}
	}
	for i, delta := range deltas[:min(len(deltas), len(samples))] {
		if last := len(p.samples) - 1; last >= 0 {
			p.samples[last].us = max(0, delta) // Samples may come slightly out of order.
			delta += p.samples[last].at
		}
		p.samples = append(p.samples, sample{node: samples[i], at: delta})
	}
}

// owner is the function that a sample counts for: a built-in's time is its caller's.
func (p *profile) owner(node int) callFrame {
	for at := node; at != 0; at = p.parents[at] {
		if p.frames[at].URL != "" {
			return p.frames[at]
		}
	}
	return p.frames[node]
}

// Function is a function with the time that was spent in it.
type Function struct {
	Source
	SelfMs float64 `json:"selfMs"`
}

// busiest lists the functions that ran between two times, the busiest first.
func (p *profile) busiest(from, to float64) (functions []Function) {
	byNode := map[int]float64{}
	for _, s := range p.samples {
		if at := p.start + s.at; at >= from && at <= to {
			byNode[s.node] += s.us
		}
	}
	byFrame := map[callFrame]float64{}
	for node, us := range byNode {
		if frame := p.owner(node); us > 0 && !slices.Contains([]string{"(idle)", "(program)", "(root)"}, frame.Function) {
			byFrame[frame] += us
		}
	}
	for _, frame := range largest(slices.Collect(maps.Keys(byFrame)), func(f callFrame) float64 { return byFrame[f] }) {
		functions = append(functions, Function{Source: frame.source(1), SelfMs: ms(byFrame[frame])})
	}
	return functions
}

// CPU is the summary of a CPU profile.
type CPU struct {
	Functions []Function `json:"functions,omitempty"`
}

// ReadProfile sums up a .cpuprofile.
func ReadProfile(data []byte) (*CPU, error) {
	var file struct {
		Nodes   []profileNode `json:"nodes"`
		Samples []int         `json:"samples"`
		Deltas  []float64     `json:"timeDeltas"`
	}
	if err := jsonx.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	p := newProfile()
	p.add(file.Nodes, file.Samples, file.Deltas)
	return &CPU{Functions: p.busiest(0, math.Inf(1))}, nil
}

// largest sorts items by size, and keeps the first few.
func largest[T any](items []T, size func(T) float64) []T {
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(size(b), size(a)) })
	return items[:min(len(items), maxListed)]
}

// ms turns microseconds into milliseconds with one decimal.
func ms(us float64) float64 { return math.Round(us/100) / 10 }

func cut(text string) string { return mask.TextUpTo(text, 200) }

func cutURL(url string) string { return events.Cut(mask.URL(url), 300) }
