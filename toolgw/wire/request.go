// Package wire is how a call and its result are written on NATS, and the client
// through which every front calls a node. A farm's links carry the same envelope.
//
// docs/calling.md is the contract for subjects and headers.
package wire

import (
	"context"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// A call's subject is a prefix, which names who is asked, and then one of these.
const (
	ToolVerb    = "tools."   // And the tool's name.
	ControlVerb = "control." // And the name of an internal tool.
	CancelVerb  = "cancel."  // And the call's id.
)

const (
	// NodePrefix starts the subjects of the node that a connection is made to.
	NodePrefix = "cdp."
	// CatalogChanged is published when the listed tools may have changed.
	CatalogChanged = "cdp.catalog.changed"
)

const (
	// MaxArguments bounds the JSON of a call.
	MaxArguments = 4 << 20
	// MaxInline is the largest result that is sent as one message.
	MaxInline = 1 << 20
	// ModelChars is how much text a model gets from one call, unless it asks for more.
	ModelChars = 40_000
	// MaxWork is the longest that any tool works, and the longest that it waits for its turn.
	MaxWork = 10 * time.Minute
	// SetupTime is what a call gets, beyond a wait that it asks for, to start Chrome and open a tab.
	SetupTime = 30 * time.Second
	// ControlLimit bounds a control request.
	ControlLimit = 45 * time.Second
)

const (
	headerTimeout = "Cdp-Timeout-Ms"
	headerFormat  = "Cdp-Format"
	headerRelay   = "Cdp-Relay"
)

// ErrTooLarge refuses arguments of over MaxArguments.
var ErrTooLarge = fault.New(fault.TooLarge, "the arguments are over the limit of 4 MiB").Next("send less at a time, or use a file")

// Output takes a piece of what a call prints as it runs. The call waits for it.
// An error means that the reader has gone, and stops the call.
type Output func(ctx context.Context, stream string, text []byte) error

// Request is a call. Only Tool is required.
type Request struct {
	Tool string
	// Internal says that Tool names one of the node's controls, not a tool of the catalog.
	Internal bool
	Args     []byte

	ID      string // Names the call in events, and to cancel it.
	Caller  string // Who calls, for the journal.
	Lane    string // The caller's own lane, for arguments that name none.
	WorkDir string // The caller's working folder, the default file root.
	Turn    string // The id of the call whose turn this one runs in.
	// IdempotencyKey makes a repeated call act once.
	IdempotencyKey string
	// Timeout shortens the call's own bounds.
	Timeout time.Duration
	// ForModel asks for lines as plain text and images as such, within a model's limits.
	ForModel bool

	// Output, if set, gets a script's stdout and stderr as they come.
	Output Output
	// OutputInbox stands for Output in a message: it is the subject that the pieces go to.
	OutputInbox string

	// Relay is zero unless the call was made on another node of a farm.
	Relay Relay
}

// Relay is what a farm's nodes add to a call as they pass it on. A caller cannot set it.
type Relay struct {
	// Guest says that the call came from a client or an observer, not from the hub's operator.
	Guest bool `json:"guest,omitempty"`
	// Tenant is the client that made the call. It sees only its own lanes and tabs.
	Tenant string `json:"tenant,omitempty"`
	// Lane is the stored name of the lane that the hub placed the call in, whatever its arguments name.
	Lane     string `json:"lane,omitempty"`
	Isolated bool   `json:"isolated,omitempty"`
	// Delivery says where the result's files will be.
	Delivery Delivery `json:"delivery,omitzero"`
}

// Place is the arguments of every tool that works on a page.
type Place struct {
	Lane     string `json:"lane,omitempty"`
	TargetID string `json:"targetId,omitempty"`
}

// Where lets arguments that embed a Place say where their call belongs.
func (p Place) Where() Place { return p }

// StoredLane gives a client's lane a name that no other client's has. With no tenant, that is its own name.
func StoredLane(tenant, name string) string {
	if tenant == "" {
		return name
	}
	return tenant + "/" + name
}

// ShownLane reverses StoredLane, and reports whether the lane is the tenant's. With no tenant, every lane is.
func ShownLane(tenant, stored string) (name string, isOwn bool) {
	return strings.CutPrefix(stored, StoredLane(tenant, ""))
}

// textHeaders are percent-encoded, since a lane or a folder may have any name.
func (r *Request) textHeaders() map[string]*string {
	return map[string]*string{
		"Cdp-Call-Id":      &r.ID,
		"Cdp-Caller":       &r.Caller,
		"Cdp-Lane":         &r.Lane,
		"Cdp-Workdir":      &r.WorkDir,
		"Cdp-Turn":         &r.Turn,
		"Cdp-Output-Inbox": &r.OutputInbox,
		"Idempotency-Key":  &r.IdempotencyKey,
	}
}

// ReadHeaders fills the request from the headers that a caller may set, which are the same on HTTP and NATS.
func (r *Request) ReadHeaders(get func(name string) string) {
	for name, field := range r.textHeaders() {
		text, err := url.PathUnescape(get(name))
		if err != nil {
			text = get(name)
		}
		*field = text
	}
	timeoutMs, _ := strconv.Atoi(get(headerTimeout))
	r.Timeout = time.Duration(max(timeoutMs, 0)) * time.Millisecond
	r.ForModel = get(headerFormat) == "model"
}

// ReadRequest reads a caller's message. verb is its subject without the prefix.
func ReadRequest(verb string, header nats.Header, args []byte) Request {
	request := Request{Args: args}
	request.Tool, request.Internal = strings.CutPrefix(verb, ControlVerb)
	if !request.Internal {
		request.Tool = strings.TrimPrefix(verb, ToolVerb)
	}
	request.ReadHeaders(header.Get)
	return request
}

// ReadRelayed is ReadRequest for a message from another node of the farm.
func ReadRelayed(verb string, header nats.Header, args []byte) (Request, error) {
	request := ReadRequest(verb, header, args)
	relay := header.Get(headerRelay)
	if relay == "" {
		return request, nil
	}
	err := jsonx.Unmarshal([]byte(relay), &request.Relay)
	return request, err
}

// Message writes the request for whoever serves the subjects under prefix.
func (r *Request) Message(prefix string) *nats.Msg {
	header := nats.Header{}
	for name, field := range r.textHeaders() {
		if *field != "" {
			header.Set(name, url.PathEscape(*field))
		}
	}
	if r.Timeout > 0 {
		header.Set(headerTimeout, strconv.FormatInt(r.Timeout.Milliseconds(), 10))
	}
	if r.ForModel {
		header.Set(headerFormat, "model")
	}
	if r.Relay != (Relay{}) {
		relay, _ := jsonx.Marshal(r.Relay)
		header.Set(headerRelay, string(relay))
	}
	verb := ToolVerb
	if r.Internal {
		verb = ControlVerb
	}
	return &nats.Msg{Subject: prefix + verb + r.Tool, Header: header, Data: r.Args}
}
