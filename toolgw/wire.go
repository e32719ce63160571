package toolgw

import (
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// The subjects of a node. docs/calling.md is the contract.
const (
	toolsPrefix   = "cdp.tools."
	cancelPrefix  = "cdp.cancel."
	controlPrefix = "cdp.control."
	// CatalogChanged is published when the listed tools may have changed.
	CatalogChanged = "cdp.catalog.changed"
)

// The headers of a reply.
const (
	headerCode   = "Cdp-Code"   // The failure's code.
	headerSplit  = "Cdp-Split"  // Where the JSON ends, if text or an image follows it.
	headerImage  = "Cdp-Image"  // The type of that image.
	headerObject = "Cdp-Object" // The body only names an object that holds the real one.
	headerStream = "Cdp-Stream" // On a piece of a script's output: stdout or stderr.
)

const (
	// MaxArguments bounds the JSON of a call.
	MaxArguments = 4 << 20
	// maxInline is the largest result that is sent as one message.
	maxInline = 1 << 20
	// ModelChars is how much text a model gets from one call, unless it asks for more.
	ModelChars = 40_000
)

// Request is a tool call. Only Tool is required.
type Request struct {
	Tool string
	Args []byte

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
	// Output, if set, gets a script's stdout and stderr as they come. The script waits for it.
	Output func(stream string, text []byte)

	outputInbox string // Where the gateway sends that.
	function    *Tool  // Set in place of a tool of the catalog, for a script's function.
}

func (r *Request) lookup() (*Tool, error) {
	if r.function != nil {
		return r.function, nil
	}
	return Lookup(r.Tool)
}

// textHeaders are percent-encoded, since a lane or a folder may have any name.
func (r *Request) textHeaders() map[string]*string {
	return map[string]*string{
		"Cdp-Call-Id": &r.ID, "Cdp-Caller": &r.Caller, "Cdp-Lane": &r.Lane, "Cdp-Workdir": &r.WorkDir,
		"Cdp-Turn": &r.Turn, "Idempotency-Key": &r.IdempotencyKey, "Cdp-Output-Inbox": &r.outputInbox,
	}
}

// ReadHeaders fills the request from headers, which are the same on HTTP and NATS.
func (r *Request) ReadHeaders(get func(name string) string) {
	for name, field := range r.textHeaders() {
		var err error
		if *field, err = url.PathUnescape(get(name)); err != nil {
			*field = get(name)
		}
	}
	timeoutMs, _ := strconv.Atoi(get("Cdp-Timeout-Ms"))
	r.Timeout, r.ForModel = milliseconds(max(timeoutMs, 0)), get("Cdp-Format") == "model"
}

func (r *Request) message() *nats.Msg {
	header := nats.Header{}
	for name, field := range r.textHeaders() {
		if *field != "" {
			header.Set(name, url.PathEscape(*field))
		}
	}
	if r.Timeout > 0 {
		header.Set("Cdp-Timeout-Ms", strconv.FormatInt(r.Timeout.Milliseconds(), 10))
	}
	if r.ForModel {
		header.Set("Cdp-Format", "model")
	}
	return &nats.Msg{Subject: toolsPrefix + r.Tool, Header: header, Data: r.Args}
}

// Result is a tool's answer. A failure is a result too.
type Result struct {
	JSON []byte
	Code fault.Code // Empty on success.
	// For a model, these are left out of JSON.
	Text      string
	Image     []byte
	ImageType string
}

// Failure is the result that reports err.
func Failure(err error) Result {
	failure := fault.From(err)
	data, _ := jsonx.Marshal(failure)
	return Result{JSON: data, Code: failure.Code}
}

// Decode reads the result into v, or returns the failure.
func (r Result) Decode(v any) error {
	if r.Code == "" {
		return jsonx.Unmarshal(r.JSON, v)
	}
	failure := &fault.Error{}
	_ = jsonx.Unmarshal(r.JSON, failure)
	return failure
}

// Encode gives the result as a reply's headers and body.
func (r Result) Encode() (nats.Header, []byte) {
	header := nats.Header{}
	if r.Code != "" {
		header.Set(headerCode, string(r.Code))
	}
	if r.Image != nil {
		header.Set(headerImage, r.ImageType)
	}
	if r.Text == "" && r.Image == nil {
		return header, r.JSON
	}
	header.Set(headerSplit, strconv.Itoa(len(r.JSON)))
	return header, slices.Concat(r.JSON, []byte(r.Text), r.Image)
}

// DecodeResult reverses Encode.
func DecodeResult(header nats.Header, body []byte) Result {
	result := Result{JSON: body, Code: fault.Code(header.Get(headerCode)), ImageType: header.Get(headerImage)}
	if split, err := strconv.Atoi(header.Get(headerSplit)); err == nil && split >= 0 && split <= len(body) {
		if result.JSON = body[:split]; result.ImageType != "" {
			result.Image = body[split:]
		} else {
			result.Text = string(body[split:])
		}
	}
	return result
}
