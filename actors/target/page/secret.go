package page

import (
	"context"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/mask"
	"github.com/cdp-node/cdp-node/internal/outline"
)

// Protect keeps a secret that goes into the element's field out of results and events, wherever the page then puts it.
// A short one is not hidden by its value, so the field itself is marked.
func (el *Element) Protect(ctx context.Context, secret string) error {
	el.Document.Tab.Env.Log.Secrets.Learn(secret)
	if secret == "" || !mask.IsShort(secret) {
		return nil
	}
	return el.MarkSecret(ctx)
}

// MarkSecret hides what the element's field holds, whatever that is.
func (el *Element) MarkSecret(ctx context.Context) error {
	field, err := el.Related(ctx, "markSecret")
	if field == nil {
		return err
	}
	defer field.Release()
	info, err := field.Info(ctx)
	if err != nil {
		return err
	}
	el.Document.SecretFields.Store(info.BackendID, true)
	return nil
}

// secretFields lists the marked fields in the documents of one session.
func secretFields(documents []*target.Document, session string) map[int]bool {
	marked := map[int]bool{}
	for _, d := range documents {
		if d.Session.ID != session {
			continue
		}
		for id := range d.SecretFields.Range {
			marked[id.(int)] = true
		}
	}
	return marked
}

// build makes the view's page. It marks the password fields, whose values then stay hidden if the page shows them.
func (v *View) build(captures []outline.Capture, documents []*target.Document) (err error) {
	for i := range captures {
		captures[i].SecretFields = secretFields(documents, captures[i].Session)
	}
	v.Page, err = outline.Build(captures)
	if err != nil {
		return err
	}
	for _, key := range v.PasswordFields() {
		if d := v.documents[key.Frame]; d != nil {
			d.SecretFields.Store(key.Node, true)
		}
	}
	return nil
}

type personKey struct{}

// ForPerson lets the helper be called under ctx in a tab that a person holds. It is for the hold's own use.
func ForPerson(ctx context.Context) context.Context { return context.WithValue(ctx, personKey{}, true) }

func isForPerson(ctx context.Context) bool { return ctx.Value(personKey{}) != nil }
