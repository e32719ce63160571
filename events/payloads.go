package events

import (
	"encoding/json"
	"slices"
	"time"
)

// The types of console event.
const (
	TypeMessage   = "message"   // console.log and its kin, or a note from the browser.
	TypeException = "exception" // An uncaught error or an unhandled rejection.
)

// Console is a line of the console. Lines and columns count from 1.
type Console struct {
	Level     string `json:"level,omitempty" mask:"-"` // log, info, warning, error or debug.
	Text      string `json:"text"`
	URL       string `json:"url,omitempty"`
	Line      int    `json:"line,omitempty"`
	Column    int    `json:"column,omitempty"`
	Generated string `json:"generated,omitempty"` // As in Frame.
	// Source is empty for the page's own scripts. Otherwise it is iframe,
	// worker, service_worker or shared_worker, or the part of the browser that
	// speaks, such as network or security.
	Source string  `json:"source,omitempty" mask:"-"`
	Stack  []Frame `json:"stack,omitempty"` // For errors, warnings and traces.
}

// Frame is a place in a script.
type Frame struct {
	Function string `json:"function,omitempty"`
	URL      string `json:"url,omitempty"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	// Generated is set if a source map gave this place. It is URL:line:column in the script that ran.
	Generated string `json:"generated,omitempty"`
}

// The types of network event. Each carries the whole request as it then stood.
const (
	TypeRequest  = "request"  // It started, or was redirected.
	TypeResponse = "response" // Its headers arrived.
	TypeFinished = "finished"
	TypeFailed   = "failed"
)

// Request is an HTTP request, with all its redirects.
type Request struct {
	RequestID    string    `json:"requestId" mask:"-"`
	URL          string    `json:"url"`
	Method       string    `json:"method"`
	ResourceType string    `json:"resourceType,omitempty" mask:"-"`
	Source       string    `json:"source,omitempty" mask:"-"` // As in Console.
	StartedAt    time.Time `json:"startedAt"`
	Pending      bool      `json:"pending,omitempty"`
	Status       int       `json:"status,omitempty"`
	StatusText   string    `json:"statusText,omitempty"`
	MimeType     string    `json:"mimeType,omitempty"`
	Protocol     string    `json:"protocol,omitempty" mask:"-"`
	Size         int64     `json:"size,omitempty"` // Bytes on the wire.
	DurationMs   float64   `json:"durationMs,omitempty"`
	FromCache    bool      `json:"fromCache,omitempty"`
	ErrorText    string    `json:"errorText,omitempty"`
	Mocked       bool      `json:"mocked,omitempty"`         // A rule of chrome_route answered it, not a server.
	Rules        []string  `json:"rules,omitempty" mask:"-"` // The ids of the rules that acted on it.

	RequestHeaders  map[string]string `json:"requestHeaders,omitempty" mask:"headers"`
	ResponseHeaders map[string]string `json:"responseHeaders,omitempty"`
	HasPostData     bool              `json:"hasPostData,omitempty"`
	Redirects       []Hop             `json:"redirects,omitempty"`
	Timing          *Timing           `json:"timing,omitempty"`

	// InFlight is how many of the tab's requests were unfinished after this event.
	InFlight int `json:"inFlight,omitempty"`
}

// Failed reports whether the request ended in an error or an error status.
func (r *Request) Failed() bool { return r.ErrorText != "" || r.Status >= 400 }

// Hop is a request that was answered with a redirect.
type Hop struct {
	Method string `json:"method"`
	URL    string `json:"url"`
	Status int    `json:"status"`
}

// Timing splits the time to the headers into phases, in milliseconds.
type Timing struct {
	Blocked float64 `json:"blocked"`
	DNS     float64 `json:"dns,omitempty"`
	Connect float64 `json:"connect,omitempty"` // Includes TLS.
	TLS     float64 `json:"tls,omitempty"`
	Send    float64 `json:"send"`
	Wait    float64 `json:"wait"`
}

// The types of websocket event.
const (
	TypeSent     = "sent"
	TypeReceived = "received"
)

// WebSocket is one frame. The socket itself is a Request with the same id.
type WebSocket struct {
	RequestID string `json:"requestId" mask:"-"`
	Size      int    `json:"size"`
	Binary    bool   `json:"binary,omitempty"`
	// Payload is stored only with record-inputs. A binary one is in base64.
	Payload string `json:"payload,omitempty"`
}

// The types of page event.
const (
	TypeNavigation   = "navigation"    // The tab has a new document.
	TypeURL          = "url"           // The URL changed within the document.
	TypeLoad         = "load"          // The document finished loading.
	TypeDialog       = "dialog"        // A dialog opened.
	TypeDialogClosed = "dialog_closed" // It was answered.
	TypeDownload     = "download"      // A download started, completed or was cancelled.
	TypePause        = "pause"         // The debugger stopped.
	TypeResume       = "resume"
	TypeCrash        = "crash"
)

// Page is something that happened to a tab as a whole.
type Page struct {
	URL      string `json:"url,omitempty"`
	LoaderID string `json:"loaderId,omitempty" mask:"-"`
	// StartedAt is when the request for the document began.
	StartedAt *time.Time `json:"startedAt,omitempty"`
	Dialog    *Dialog    `json:"dialog,omitempty"`
	Download  *Download  `json:"download,omitempty"`
	Pause     *Pause     `json:"pause,omitempty"`
}

// Dialog is an alert, confirm, prompt or beforeunload.
type Dialog struct {
	Type          string `json:"type" mask:"-"`
	Message       string `json:"message,omitempty"`
	DefaultPrompt string `json:"defaultPrompt,omitempty"`
	Accepted      *bool  `json:"accepted,omitempty"` // Set once it is answered.
}

// Download is a file that a page gave.
type Download struct {
	URL   string `json:"url"`
	Name  string `json:"name"`
	State string `json:"state" mask:"-"` // inProgress, completed or canceled.
	Path  string `json:"path,omitempty" mask:"file"`
	Size  int64  `json:"size,omitempty"`
}

// Pause is where the debugger stopped, and why.
type Pause struct {
	Reason string `json:"reason" mask:"-"`
	Frame
}

// The types of target event; lane events share opened and closed.
const (
	TypeAttached = "attached" // Recording began.
	TypeDetached = "detached" // Recording ended while the tab may live on.
	TypeOpened   = "opened"
	TypeClosed   = "closed"
	TypeTab      = "tab" // A lane has another current tab.
	// TypeGap, as a target or node event, counts events that were not recorded.
	TypeGap = "gap"
)

// Target is a change in what is recorded.
type Target struct {
	Type     string `json:"type,omitempty" mask:"-"` // page, service_worker or shared_worker.
	URL      string `json:"url,omitempty"`
	OpenerID string `json:"openerId,omitempty" mask:"-"`
	Dropped  int    `json:"dropped,omitempty"`
}

// TypeStarted is for a node, and for a call that takes its lane's turn. Every call ends with TypeFinished.
const TypeStarted = "started"

// Call is an entry in the journal of tool calls.
type Call struct {
	Tool   string `json:"tool" mask:"-"`
	Caller string `json:"caller,omitempty"`
	// Acts says whether the call can change a page, or waits for it to change. Use Acting, which also knows the records that lack it.
	Acts *bool `json:"acts,omitempty"`
	// Args has typed text, code and expressions replaced by {"length": n},
	// unless record-inputs is set.
	Args       json.RawMessage `json:"args,omitempty"`
	DurationMs float64         `json:"durationMs,omitempty"`
	Outcome    string          `json:"outcome,omitempty" mask:"-"` // ok, or the failure's code.
	// Within is the id of the call, such as a script, that made this one.
	Within string `json:"within,omitempty" mask:"-"`
	// Elements describes the element behind each ref in Args.
	Elements map[string]Element `json:"elements,omitempty"`
}

// actedInFirstRelease is the tools of version 0.1.0 that act. Its records do not say so themselves.
var actedInFirstRelease = []string{
	"browser_autopilot", "browser_run", "chrome_cdp", "chrome_click", "chrome_dialog", "chrome_emulate", "chrome_evaluate",
	"chrome_fill", "chrome_input", "chrome_navigate", "chrome_pdf", "chrome_route", "chrome_storage", "chrome_tab",
	"chrome_trace", "chrome_type", "chrome_wait", "chrome_webmcp",
}

// Acting reports whether the call acts. Later events are put down to such a call, and a replay repeats it.
func (c *Call) Acting() bool {
	if c.Acts != nil {
		return *c.Acts
	}
	return slices.Contains(actedInFirstRelease, c.Tool)
}

// Element names an element in a way that outlasts its ref: by Name or by Selector, or by neither if no way was found.
type Element struct {
	Name     string `json:"name,omitempty"`
	Selector string `json:"selector,omitempty"`
	Label    string `json:"label,omitempty"` // What a person would call it.
}

// The types of node event, beside started and gap.
const (
	TypeConnection = "connection" // The link to Chrome changed phase.
	TypeStopped    = "stopped"
)

// Node is a change to the node itself.
type Node struct {
	Version string `json:"version,omitempty" mask:"-"` // The node's, or in a connection event the browser's.
	Phase   string `json:"phase,omitempty" mask:"-"`
	Error   string `json:"error,omitempty"`
	Dropped int    `json:"dropped,omitempty"`
	Cause   Cause  `json:"cause,omitempty" mask:"-"` // Of a gap.
}
