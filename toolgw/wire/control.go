package wire

import (
	"time"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// The controls are the internal tools through which a front asks the node itself. None waits behind a lane, or is journaled.
const (
	ControlCatalog    = "catalog"    // CatalogArgs gives a Catalog.
	ControlStatus     = "status"     // Describes the nodes. It needs no browser.
	ControlSettings   = "settings"   // Applies a client's settings, or refuses them by name.
	ControlConnect    = "connect"    // Lifts a disconnect, connects, and gives the status.
	ControlDisconnect = "disconnect" // Gives the status. Tools answer not_connected until a connect.
	ControlRelease    = "release"    // Closes the lane that a Place names.
	ControlSync       = "sync"       // SyncArgs gives Synced, once all that has been recorded is in the stream.
	ControlAudit      = "audit"      // Gives Audit.
	ControlHealth     = "health"     // Gives what browser_status does, even with that tool switched off.
	ControlMetrics    = "metrics"    // Gives Metrics.
	ControlStop       = "stop"
)

// The controls of the panel.
const (
	ControlWatch    = "watch"    // WatchArgs gives an overview, and renews that panel's holds and its live view.
	ControlUnwatch  = "unwatch"  // WatchArgs ends the live view.
	ControlSave     = "save"     // Saves those settings that the panel may set.
	ControlSecret   = "secret"   // Sets or removes a named secret.
	ControlLaunch   = "launch"   // Starts a Chrome of the node's own.
	ControlRecord   = "record"   // TabArgs starts recording a tab of a person's Chrome.
	ControlTake     = "take"     // TabArgs takes a tab over.
	ControlInput    = "input"    // TabArgs with gestures performs them, and gives the menu that is then open.
	ControlHandBack = "handback" // TabArgs ends a hold, and answers the request for help.
	ControlBody     = "body"     // TabArgs with a requestId gives the start of that response's body.
	ControlTimeline = "timeline" // TimelineArgs gives what chrome_timeline does.
)

// The controls of a farm's hub. Each takes MemberArgs.
const (
	ControlInvite = "invite" // Gives an Invitation.
	ControlRevoke = "revoke"
	ControlDrain  = "drain"
)

// The controls behind a lane's DevTools WebSocket. They reach a lane wherever it is in a farm.
const (
	// TunnelOpen runs for as long as the connection. Its output is a line end
	// once it is open, and then Chrome's messages, a line each.
	TunnelOpen = "tunnel_open"
	// TunnelSend passes one message to the tunnel that the call with the id tunnel has open.
	TunnelSend = "tunnel_send"
	// TunnelLimit is the longest that a connection lasts.
	TunnelLimit = 24 * time.Hour
)

// CatalogArgs asks for the catalog.
type CatalogArgs struct {
	// All adds the tools that can be called but are not shown to models.
	All bool `json:"all,omitempty"`
}

// Catalog is what a node offers now.
type Catalog struct {
	Tools []Listing `json:"tools"`
	// Prompt is guidance for a model's system prompt.
	Prompt string `json:"prompt"`
}

// Listing describes a tool to a client.
type Listing struct {
	Name        string    `json:"name"`
	Group       string    `json:"group"`
	Description string    `json:"description"`
	InputSchema jsonx.Raw `json:"inputSchema"`
	// ReadOnly marks a tool that changes nothing in the browser.
	ReadOnly bool `json:"readOnly,omitempty"`
	// Unlisted marks a tool that can be called, but is not shown to models.
	Unlisted bool `json:"unlisted,omitempty"`
}

// SyncArgs asks for a sync.
type SyncArgs struct {
	// Whole makes a hub wait for a mirror that is behind its worker, or else fail. Otherwise it waits only a moment.
	Whole bool `json:"whole,omitempty"`
	// OfLane and OfTab, if set, spare the wait for a flood elsewhere.
	OfLane string `json:"ofLane,omitempty"`
	OfTab  string `json:"ofTab,omitempty"`
}

// Synced answers a sync.
type Synced struct {
	// Unstored tells of events that a store is refusing now, of which no feed can know yet.
	Unstored []events.Gap `json:"unstored,omitempty"`
}

// Audit says what is missing from the record.
type Audit struct {
	Gaps []events.Gap `json:"gaps,omitempty"`
	// Doctor says it in lines for a person.
	Doctor string `json:"doctor"`
}

// Metrics are a node's, in Prometheus's text format.
type Metrics struct {
	Text string `json:"text"`
}

// WatchEvery is how often a panel must be heard from.
const WatchEvery = 2 * time.Second

// LiveSubject is where a live view's pictures go, as plain messages that nothing stores. tenant is
// the farm's client whose panel it is, so that no other can subscribe to it. node and tenant may be "*".
func LiveSubject(node, tenant, view string) string {
	if tenant == "" {
		tenant = "hub" // No member may have this name.
	}
	return "cdp.live." + node + "." + tenant + "." + view
}

// WatchArgs says that a panel is there, and what it is looking at.
type WatchArgs struct {
	Panel string `json:"panel"`
	// View names a live view of the tab Live. It is one token of a subject.
	View string `json:"view,omitempty"`
	Live string `json:"live,omitempty"`
}

// TabArgs names a tab, and the panel that a person uses it through.
type TabArgs struct {
	Panel    string `json:"panel"`
	TargetID string `json:"targetId"`
}

// Where names the tab.
func (a TabArgs) Where() Place { return Place{TargetID: a.TargetID} }

// TimelineArgs asks for a lane's newest calls. In a farm, the tab tells its node, even once the lane has closed.
type TimelineArgs struct {
	Place
	Limit int `json:"limit"`
}

// MemberArgs names a member of a farm.
type MemberArgs struct {
	Name string `json:"name"`
	Role string `json:"role,omitempty"`
	// Address is where the member is to dial, if not where the hub listens.
	Address string `json:"address,omitempty"`
	Undo    bool   `json:"undo,omitempty"` // Of a drain.
}

// Invitation answers an invite.
type Invitation struct {
	Code string `json:"code"`
}
