package target

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/mafredri/cdp/protocol/input"
	"github.com/mafredri/cdp/protocol/page"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/keys"
)

const (
	// readLimit is how long a page gets to say what its focused field holds.
	readLimit = 300 * time.Millisecond
)

// Gesture is one thing that a person does in the live picture.
type Gesture struct {
	// Type is move, down, up, wheel, key, text, choose, dialog, back, forward, reload or close.
	Type string `json:"type"`
	// Point is in the pixels of a Picture's Width and Height.
	Point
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

// Perform does a person's gestures in one of the hold's tabs, in order, and
// waits until the page has them. It returns the drop-down list that is then open.
func (h *Hold) Perform(ctx context.Context, t *Tab, gestures []Gesture) ([]Option, error) {
	h.hands.Lock()
	defer h.hands.Unlock()
	if t.Status().Hold != h {
		return nil, ErrNotHeld
	}
	if slices.ContainsFunc(gestures, func(g Gesture) bool { return g.Point != Point{} }) {
		h.measure(ctx, t)
	}
	for _, g := range gestures {
		// The panel shows a dialog, and a closed tab leaves its list.
		if err := h.perform(ctx, t, g); err != nil && !fault.Is(err, fault.DialogOpen, fault.TabClosed) {
			return nil, err
		}
	}
	if h.menu != nil || slices.ContainsFunc(gestures, Gesture.mayOpenMenu) {
		h.menu, _ = t.openMenu(ctx)
	}
	return h.menu, nil
}

func (h *Hold) perform(ctx context.Context, t *Tab, g Gesture) error {
	commands, err := h.translate(ctx, t, g)
	if err != nil {
		return err
	}
	tolerated := whileHeld
	if len(commands) > 0 && !strings.HasPrefix(commands[0].method, "Input.") {
		tolerated = whileAnything
	}
	if err := t.Status().blocker(tolerated); err != nil {
		return err
	}
	return t.deliver(ctx, tolerated, commands)
}

// measure finds how many of a picture's pixels one of the page's takes. Zoom
// changes that, and so does a phone that shrinks a wide page to fit.
func (h *Hold) measure(ctx context.Context, t *Tab) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	var metrics struct {
		Viewport struct{ Scale, Zoom float64 } `json:"cssVisualViewport"`
	}
	if t.call(ctx, t.main, whileHeld, "Page.getLayoutMetrics", nil, &metrics) == nil {
		h.scale = metrics.Viewport.Scale * cmp.Or(metrics.Viewport.Zoom, 1)
	}
}

// ErrNotHeld refuses input from a panel that does not hold the tab.
var ErrNotHeld = fault.New(fault.Conflict, "this panel does not hold the tab").Next("press Take over first")

// deliver waits for the last command only: Chrome keeps their order.
func (t *Tab) deliver(ctx context.Context, tolerated obstacle, commands []command) error {
	for i, c := range commands {
		if pending := t.main.Send(c.method, c.params); i == len(commands)-1 {
			return t.await(ctx, pending, tolerated, nil)
		}
	}
	return nil
}

func (h *Hold) translate(ctx context.Context, t *Tab, g Gesture) ([]command, error) {
	button := input.MouseButton(cmp.Or(g.Button, "none"))
	pointer := func(kind string) *input.DispatchMouseEventArgs {
		scale := cmp.Or(h.scale, 1)
		return mouse(kind, Point{g.X / scale, g.Y / scale}).SetModifiers(g.Modifiers).SetButton(button).SetClickCount(g.Count)
	}
	switch g.Type {
	case "move":
		return mouseCommands(pointer("mouseMoved")), nil
	case "wheel":
		return mouseCommands(pointer("mouseWheel").SetDeltaX(g.DX).SetDeltaY(g.DY)), nil
	case "down":
		h.learnTyped(ctx)
		h.pressed = func() {
			t.main.Send("Input.dispatchMouseEvent", mouse("mouseReleased", Point{-1, -1}).SetButton(button))
		}
		return mouseCommands(pointer("mousePressed")), nil
	case "up":
		h.pressed = nil
		return mouseCommands(pointer("mouseReleased")), nil
	case "key":
		stroke, err := keys.Named(g.Key, g.Modifiers)
		if err != nil {
			return nil, nil //nolint:nilerr // Keyboards have keys, such as Mute, that mean nothing to a page.
		}
		h.noteKey(ctx, t, stroke)
		return keyCommands(stroke.Events()), nil
	case "text":
		h.noteText(ctx, t, g.Text)
		return insertText(g.Text), nil
	case "choose":
		h.lastKey = time.Now()
		return nil, t.choose(ctx, g.Index)
	case "dialog":
		h.lastKey = time.Now()
		h.entered(g.Text, false)
		return []command{{"Page.handleJavaScriptDialog", page.NewHandleJavaScriptDialogArgs(g.Accept).SetPromptText(g.Text)}}, nil
	case "close":
		h.learnTyped(ctx)
		return []command{{"Page.close", nil}}, nil
	case "reload":
		h.learnTyped(ctx)
		return []command{{"Page.reload", nil}}, nil
	case Back, Forward:
		h.learnTyped(ctx)
		entry, err := t.historyEntry(ctx, whileAnything, g.Type)
		if entry == nil {
			return nil, err
		}
		return []command{{"Page.navigateToHistoryEntry", entry}}, nil
	}
	return nil, fault.New(fault.InvalidArgument, "there is no gesture %.40q", g.Type).Next("reload the panel")
}
