package page

import (
	"context"
	"errors"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// Witness is a document that is looking out for input. Chrome drops input
// without a word while one of its own prompts is up, so only the page can tell.
// The zero Witness stands for a place that cannot be watched, and confirms anything.
type Witness struct{ Document Document }

// ExpectKeys has the document with the focus look out for a key.
func ExpectKeys(ctx context.Context, tab *target.Tab) (Witness, error) {
	documents, err := tab.Frames().All(ctx)
	if err != nil {
		return Witness{}, err
	}
	d := Document{documents[0]}
	if len(documents) > 1 {
		focused, err := Focused(ctx, tab)
		if err != nil {
			return Witness{}, nil //nolint:nilerr // The keys may still go somewhere, where nothing watches.
		}
		focused.Release()
		d = focused.Document
	}
	err = d.Call(ctx, nil, "expectInput", []string{"keydown", "keyup"})
	if errors.Is(err, target.ErrMovedOn) {
		return Witness{}, nil
	}
	return Witness{d}, err
}

// Saw reports whether the input has come. A page that cannot answer, because the input
// took it away or stopped it, has seen it. Input that came to the wrong element is a Problem.
func (w Witness) Saw(ctx context.Context) (bool, error) {
	if w.Document.Document == nil {
		return true, nil
	}
	var answer struct {
		target.Reaction
		Seen bool `json:"seen"`
	}
	err := w.Document.Call(ctx, &answer, "witnessed")
	if missed, ok := errors.AsType[*Problem](err); ok {
		return false, missed
	}
	w.Document.Report(answer.Reaction)
	return answer.Seen || err != nil, nil
}

// Confirm fails unless the input has come. It can serve as an action's first round trip.
func (w Witness) Confirm(ctx context.Context) error {
	seen, err := w.Saw(ctx)
	if err != nil {
		return err
	}
	if !seen {
		return Unseen(ctx, w.Document.Tab)
	}
	return nil
}

// Unseen is the failure for input that was sent and did not come to the page.
// It names the prompt of Chrome's that is the likeliest cause, and the way past that.
func Unseen(ctx context.Context, tab *target.Tab) error {
	const unseen = "the input was sent, but the page did not see it"
	prompt, unanswered, err := tab.Prompts().Suspects(ctx)
	switch {
	case err != nil:
		return err
	case prompt != nil:
		return fault.New(fault.Rejected, "%s: %s", unseen, prompt.Describe()).Next("%s", prompt.Hint)
	case awaitsPasskey(ctx, tab):
		return fault.New(fault.Rejected, "%s: Chrome is asking for a passkey", unseen).
			Next("have a person answer it (chrome_wait with human), or dismiss it with chrome_navigate action reload")
	case unanswered != "" && tab.Env.Chrome.Unattended:
		// Chrome tells nobody of a sign-in for a page's request. Its prompt closes when the request is stopped.
		if err := tab.Call(ctx, tab.Session(), 0, "Page.stopLoading", nil, nil); err != nil {
			return err
		}
		return fault.New(fault.Rejected, "%s: Chrome was probably asking for a name and password for %s, so the page's requests were stopped",
			unseen, unanswered).Next("repeat the call; to sign in, add a chrome_route with username and password")
	}
	return fault.New(fault.Rejected, "%s: one of Chrome's own prompts may be up, such as for a sign-in or to share the screen", unseen).
		Next("check the page with chrome_snapshot; a person can answer a prompt, and chrome_navigate action reload dismisses it")
}

func awaitsPasskey(ctx context.Context, tab *target.Tab) bool {
	if tab.Env.Chrome.Unattended { // It shows no such prompt.
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, FrameLimit)
	defer cancel()
	main, err := Main(ctx, tab)
	var waiting bool
	return err == nil && main.Call(ctx, &waiting, "awaitsPasskey") == nil && waiting
}
