// Package live asks a document for what a DOM snapshot does not hold: the
// focus, and the states, roles and labels that only scripts have set.
package live

import (
	_ "embed"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// Labelled is among the attributes of a custom element that a label element names.
const Labelled = "(labelled)"

//go:embed facts.js
var factsSource string

// Facts are about one document. Nodes are given by backend id.
type Facts struct {
	Focused    int
	Attributes map[int]map[string]string // The role and ARIA attributes that would say the same.
	LabelledBy map[int][]int
}

// Send sends a command to the document's session, and returns a function that waits for the reply.
type Send func(method string, args any) (await func(reply any) error)

type args = map[string]any

// Reader reads one document. Its zero value is ready, and it may be used concurrently.
type Reader struct {
	mu        sync.Mutex
	contextID int
	// hasRole tells, by tag, whether a custom element gives itself a role. Only Chrome's
	// accessibility tree knows, which is slow to build, so one element answers for its tag.
	hasRole map[string]bool
}

// Read returns the facts of a frame's document. sourceURL names its script. It works while the page is paused.
func (r *Reader) Read(send Send, frameID, sourceURL string) (*Facts, error) {
	contextID, err := r.world(send, frameID)
	if err != nil {
		return nil, err
	}
	facts, learned, err := r.ask(send, contextID, sourceURL)
	if learned {
		facts, _, err = r.ask(send, contextID, sourceURL)
	}
	return facts, err
}

// world returns an isolated world, where the page's scripts cannot change the answer.
func (r *Reader) world(send Send, frameID string) (int, error) {
	r.mu.Lock()
	id := r.contextID
	r.mu.Unlock()
	if id != 0 {
		return id, nil
	}
	var created struct {
		ID int `json:"executionContextId"`
	}
	if err := send("Page.createIsolatedWorld", args{"frameId": frameID, "worldName": "cdp-node"})(&created); err != nil {
		return 0, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.contextID = created.ID
	return created.ID, nil
}

// ask also reports whether it met a new tag that has a role, whose other elements are then still to be read.
func (r *Reader) ask(send Send, contextID int, sourceURL string) (facts *Facts, learned bool, err error) {
	known := map[string]bool{}
	r.mu.Lock()
	maps.Copy(known, r.hasRole)
	r.mu.Unlock()

	var reply jsonx.Raw
	err = send("Runtime.callFunctionOn", args{
		"executionContextId": contextID, "functionDeclaration": factsSource + "//# sourceURL=" + sourceURL + "\n", "silent": true,
		"arguments":            []args{{"value": known}},
		"serializationOptions": args{"serialization": "deep"}, // The only form that gives backend ids.
	})(&reply)
	if err != nil {
		return nil, false, err
	}
	if object := gjson.GetBytes(reply, "result.objectId"); object.Exists() {
		send("Runtime.releaseObject", args{"objectId": object.Str})
	}
	facts, custom := parseFacts(gjson.GetBytes(reply, "result.deepSerializedValue.value"))
	if len(custom) > 0 {
		learned = r.readInternals(send, custom, known, facts)
	}
	return facts, learned, nil
}

type element struct {
	id  int
	tag string
}

// parseFacts reads the answer of facts.js: a list of lists, each of a kind and its elements.
func parseFacts(rows gjson.Result) (facts *Facts, custom []element) {
	facts = &Facts{Attributes: map[int]map[string]string{}, LabelledBy: map[int][]int{}}
	seen := map[int64]element{} // Chrome describes a node once, and then refers to it.
	for _, row := range rows.Array() {
		var elements []element
		for _, item := range row.Get(`value.#(type=="node")#`).Array() {
			reference := item.Get("weakLocalObjectReference").Int()
			if node := item.Get("value"); node.Exists() {
				seen[reference] = element{int(node.Get("backendNodeId").Int()), node.Get("localName").Str}
			}
			elements = append(elements, seen[reference])
		}
		if len(elements) == 0 {
			continue
		}
		subject := elements[0]
		switch row.Get("value.0.value").Str {
		case "focused":
			facts.Focused = subject.id
		case "mixed":
			facts.Attributes[subject.id] = map[string]string{"aria-checked": "mixed"}
		case "custom":
			custom = append(custom, subject)
		case "labelled":
			for _, label := range elements[1:] {
				facts.LabelledBy[subject.id] = append(facts.LabelledBy[subject.id], label.id)
			}
		}
	}
	return facts, custom
}

// readInternals adds what custom elements say of themselves through ElementInternals.
func (r *Reader) readInternals(send Send, custom []element, known map[string]bool, facts *Facts) (learned bool) {
	send("Accessibility.enable", nil)
	var pending []func(any) error
	for _, el := range custom {
		pending = append(pending, send("Accessibility.getPartialAXTree", args{"backendNodeId": el.id, "fetchRelatives": false}))
	}
	for i, el := range custom {
		var reply jsonx.Raw
		if pending[i](&reply) != nil {
			continue // The element has gone.
		}
		node := gjson.GetBytes(reply, "nodes.0")
		attributes := attributesOf(node)
		if attributes != nil {
			facts.Attributes[el.id] = attributes
			learned = learned || !known[el.tag]
			known[el.tag] = true
		} else if !known[el.tag] && !isHidden(node) {
			known[el.tag] = false
		}
	}
	if len(facts.Attributes) == 0 {
		send("Accessibility.disable", nil) // Chrome would go on updating the tree at each change of the page.
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hasRole = known
	return learned
}

// isHidden reports whether Chrome ignores a node for a reason that says nothing of its role.
func isHidden(node gjson.Result) bool {
	for _, reason := range node.Get("ignoredReasons.#.name").Array() {
		if strings.HasPrefix(reason.Str, "activeModal") || strings.HasPrefix(reason.Str, "not") {
			return true
		}
	}
	return false
}

// attributesOf translates a node of the accessibility tree. It returns nil for one that has no role.
func attributesOf(node gjson.Result) map[string]string {
	role := node.Get("role.value").Str
	if node.Get("ignored").Bool() || node.Get("role.type").Str != "role" || role == "generic" || role == "none" {
		return nil
	}
	attributes := map[string]string{"role": role}
	for _, property := range node.Get("properties").Array() {
		attributes["aria-"+strings.ToLower(property.Get("name").Str)] = property.Get("value.value").String()
	}
	delete(attributes, "aria-labelledby")
	if value := node.Get("value.value"); value.Type == gjson.Number {
		attributes["aria-valuenow"] = fmt.Sprint(value.Value())
	}
	// A name from other elements is left to the outline, which masks the secrets in it.
	for _, source := range node.Get("name.sources").Array() {
		if !source.Get("value").Exists() {
			continue
		}
		if source.Get("attribute").Str == "aria-label" {
			attributes["aria-label"] = source.Get("value.value").Str
		}
		if source.Get("nativeSource").Exists() {
			attributes[Labelled] = ""
		}
	}
	return attributes
}
