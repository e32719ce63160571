package perf

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Heap is the summary of a heap snapshot.
type Heap struct {
	Objects   int     `json:"objects"`
	HeapBytes int64   `json:"heapBytes"`
	Classes   []Class `json:"classes"`
}

// Class is the objects of one constructor or, in brackets, of one of V8's own types.
type Class struct {
	Name      string `json:"name"`
	Count     int    `json:"count"`
	SelfBytes int64  `json:"selfBytes"`
}

// ReadHeap sums up a .heapsnapshot. It names no string of the page's, since any may be a secret.
func ReadHeap(from io.Reader) (*Heap, error) {
	var text strings.Builder
	if _, err := io.Copy(&text, from); err != nil {
		return nil, err
	}
	file := gjson.Parse(text.String())
	fields := file.Get("snapshot.meta.node_fields").Array()
	types := file.Get("snapshot.meta.node_types.0").Array()
	column := func(name string) int {
		return slices.IndexFunc(fields, func(field gjson.Result) bool { return field.Str == name })
	}
	typeAt, nameAt, sizeAt := column("type"), column("name"), column("self_size")
	if min(typeAt, nameAt, sizeAt) < 0 {
		return nil, errors.New("the heap snapshot is in an unknown format")
	}
	heap := &Heap{}
	classes := map[int64]Class{} // By the index of an object's name, or for another node by its type, below zero.
	node := make([]int64, 0, len(fields))
	file.Get("nodes").ForEach(func(_, number gjson.Result) bool {
		node = append(node, number.Int())
		if len(node) < len(fields) {
			return true
		}
		key := -1 - node[typeAt]
		if types[node[typeAt]].Str == "object" {
			key = node[nameAt]
		}
		classes[key] = Class{Count: classes[key].Count + 1, SelfBytes: classes[key].SelfBytes + node[sizeAt]}
		heap.Objects++
		heap.HeapBytes += node[sizeAt]
		node = node[:0]
		return true
	})
	keys := largest(slices.Sorted(maps.Keys(classes)), func(key int64) float64 { return float64(classes[key].SelfBytes) })
	for _, key := range keys {
		class := classes[key]
		if key < 0 {
			class.Name = "(" + types[-1-key].Str + ")"
		}
		heap.Classes = append(heap.Classes, class)
	}
	file.Get("strings").ForEach(func(index, name gjson.Result) bool {
		if i := slices.Index(keys, index.Int()); i >= 0 {
			heap.Classes[i].Name = cut(name.Str)
		}
		return true
	})
	return heap, nil
}
