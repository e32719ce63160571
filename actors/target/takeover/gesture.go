package takeover

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	cdpinput "github.com/mafredri/cdp/protocol/input"
	cdppage "github.com/mafredri/cdp/protocol/page"
	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/input"
	"github.com/cdp-node/cdp-node/internal/keys"
)

// readLimit is how long a page gets to answer a question that a gesture can do without.
const readLimit = 300 * time.Millisecond

// Gesture is one thing that a person does in the live picture.
type Gesture struct {
	// Type is move, down, up, wheel, key, text, choose, dialog, back, forward, reload or close.
	Type string `json:"type"`
	// Point is in the pixels of a Picture's Width and Height.
	input.Point
	DX        float64 `json:"dx,omitempty"`
	DY        float64 `json:"dy,omitempty"`
	Button    string  `json:"button,omitempty"`
	Count     int     `json:"count,omitempty"`
	Modifiers int     `json:"modifiers,omitempty"`
	Key       string  `json:"key,omitempty"`
	Text      string  `json:"text,omitempty"` // Composed, pasted, or a prompt's answer.
	Accept    bool    `json:"accept,omitempty"`
	Index     int     `json:"index,omitempty"` // Of the Option to choose.
}

func (h *hands) perform(ctx context.Context, tab *target.Tab, gestures []Gesture) ([]Option, error) {
	if slices.ContainsFunc(gestures, func(g Gesture) bool { return g.Point != input.Point{} }) {
		h.measureScale(ctx, tab)
	}
	if slices.ContainsFunc(gestures, func(g Gesture) bool { return g.Type == "down" || g.Type == "key" }) {
		h.watch(ctx, tab)
	}
	for _, g := range gestures {
		// Neither of these needs a message: the panel shows a dialog, and a closed tab leaves its list.
		if err := h.performOne(ctx, tab, g); err != nil && !fault.Is(err, fault.DialogOpen, fault.TabClosed) {
			return nil, err
		}
	}
	if h.menu != nil || slices.ContainsFunc(gestures, Gesture.mayOpenMenu) {
		h.menu, _ = openMenu(ctx, tab)
	}
	return h.menu, nil
}

// measureScale finds how many of a picture's pixels one of the page's takes.
// Zoom changes that, and so does a phone that shrinks a wide page to fit.
func (h *hands) measureScale(ctx context.Context, tab *target.Tab) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	var metrics struct {
		Viewport struct{ Scale, Zoom float64 } `json:"cssVisualViewport"`
	}
	if tab.Call(ctx, tab.Session(), target.WhileHeld, "Page.getLayoutMetrics", nil, &metrics) == nil {
		h.scale = cmp.Or(metrics.Viewport.Scale, 1) * cmp.Or(metrics.Viewport.Zoom, 1)
	}
}

func (h *hands) performOne(ctx context.Context, tab *target.Tab, g Gesture) error {
	switch g.Type {
	case "move", "wheel", "down", "up":
		return sendInput(ctx, tab, input.Mouse(h.mouseEvent(ctx, tab, g)))
	case "key":
		stroke, err := keys.Named(g.Key, g.Modifiers)
		if err != nil {
			return nil //nolint:nilerr // Keyboards have keys, such as Mute, that mean nothing to a page.
		}
		h.noteKey(ctx, tab, stroke)
		return sendInput(ctx, tab, input.Keys(stroke.Events()))
	case "text":
		h.noteText(ctx, tab, g.Text)
		return sendInput(ctx, tab, input.Text(g.Text))
	case "choose":
		h.lastKey = time.Now()
		return choose(ctx, tab, g.Index)
	case "dialog":
		h.noteAnswer(tab, g.Text)
		return askBrowser(ctx, tab, "Page.handleJavaScriptDialog", cdppage.NewHandleJavaScriptDialogArgs(g.Accept).SetPromptText(g.Text))
	case "close", "reload":
		h.learnTyped(ctx)
		return askBrowser(ctx, tab, "Page."+g.Type, nil)
	case "back":
		return h.moveInHistory(ctx, tab, -1)
	case "forward":
		return h.moveInHistory(ctx, tab, 1)
	}
	return fault.New(fault.InvalidArgument, "there is no gesture %.40q", g.Type).Next("reload the panel")
}

// mouseEvent translates a gesture of the pointer, and keeps track of its button.
func (h *hands) mouseEvent(ctx context.Context, tab *target.Tab, g Gesture) *input.MouseEvent {
	button := cdpinput.MouseButton(cmp.Or(g.Button, "none"))
	event := func(kind string) *input.MouseEvent {
		at := input.Point{X: g.X / h.scale, Y: g.Y / h.scale}
		return input.NewMouseEvent(kind, at).SetModifiers(g.Modifiers).SetButton(button).SetClickCount(g.Count)
	}
	switch g.Type {
	case "wheel":
		return event("mouseWheel").SetDeltaX(g.DX).SetDeltaY(g.DY)
	case "down":
		h.learnTyped(ctx)
		h.releaseButton = func() { // Outside the page, so that it makes no click.
			tab.Session().Send("Input.dispatchMouseEvent", input.NewMouseEvent("mouseReleased", input.Point{X: -1, Y: -1}).SetButton(button))
		}
		return event("mousePressed")
	case "up":
		h.releaseButton = nil
		return event("mouseReleased")
	}
	return event("mouseMoved")
}

func (h *hands) moveInHistory(ctx context.Context, tab *target.Tab, offset int) error {
	h.learnTyped(ctx)
	entry, err := tab.Frames().HistoryEntry(ctx, target.WhileAnything, offset)
	if entry == nil {
		return err
	}
	return askBrowser(ctx, tab, "Page.navigateToHistoryEntry", entry)
}

// askBrowser sends a command that works whatever state the page is in.
func askBrowser(ctx context.Context, tab *target.Tab, method string, params any) error {
	return tab.Call(ctx, tab.Session(), target.WhileAnything, method, params, nil)
}

// sendInput waits for the last command only: Chrome keeps their order.
func sendInput(ctx context.Context, tab *target.Tab, commands []input.Command) error {
	if err := tab.Status().Blocker(target.WhileHeld); err != nil || len(commands) == 0 {
		return err
	}
	var last *cdpconn.Pending
	for _, command := range commands {
		last = tab.Session().Send(command.Method, command.Params)
	}
	return tab.Await(ctx, last, target.WhileHeld, nil)
}

// readEach evaluates an expression in the page and in each cross-site frame, and yields the
// values that come within readLimit. A tab that cannot answer yields none.
func readEach[T any](ctx context.Context, tab *target.Tab, expression string) iter.Seq2[cdpconn.Session, T] {
	return func(yield func(cdpconn.Session, T) bool) {
		ctx, cancel := context.WithTimeout(ctx, readLimit)
		defer cancel()
		sessions, err := tab.Sessions(ctx)
		if err != nil {
			return
		}
		for _, in := range sessions {
			var reply struct{ Result struct{ Value T } }
			if !in.HasDocuments() || evaluate(ctx, tab, in.Session, expression, &reply) != nil {
				continue
			}
			if !yield(in.Session, reply.Result.Value) {
				return
			}
		}
	}
}

// evaluate runs an expression that neither logs nor stops at a breakpoint.
func evaluate(ctx context.Context, tab *target.Tab, in cdpconn.Session, expression string, reply any) error {
	args := runtime.NewEvaluateArgs(expression).SetReturnByValue(true).SetSilent(true).SetDisableBreaks(true)
	return tab.Call(ctx, in, target.WhileHeld, "Runtime.evaluate", args, reply)
}
