package outline_test

import (
	"testing"

	"github.com/cdp-node/cdp-node/internal/outline"
)

func ids(nodes []*outline.Node) (all string) {
	for _, n := range nodes {
		id, _ := n.Attr("id")
		all += id
	}
	return all
}

func TestFieldIsNamedByTheTextBesideIt(t *testing.T) {
	page := openHTML(t, `<h3>Billing</h3><p>Name: <input id=a> <b>Post</b> code * <input id=b placeholder=12345></p>
		<table><tr><td>Town<td><select id=c></select><tr><td>Photo<td><input id=d type=file></table>
		<div><label>Notes</label><div>Keep it short</div><textarea id=e></textarea></div>
		<p>Size: <input id=f type=radio> Small <input id=g type=radio> Large<p>Red <input id=h type=checkbox> Green <input id=i type=checkbox></p>
		<div>Owner</div><div style="display:flex"><div>Select...</div><input id=j role=combobox></div>
		<p>Labelled <input id=k aria-label="Company name"><p style="margin-bottom:90px">Far</p><input id=l name=code>
		<p>Twice <input id=m><p>Twice <input id=n><p>Help <button>?</button> <input id=o>`).outline()
	isField := func(n *outline.Node) bool { return n.Tag == "input" || n.Tag == "select" || n.Tag == "textarea" }
	for name, want := range map[string]string{
		"Name": "a", "name:": "a", "Post code": "b", "Town": "c", "Photo": "d", "Notes": "e", "Small": "f", "Large": "g", "Red": "h",
		"Green": "i", "Owner": "j", "Twice": "mn", "Help": "o", "company": "k", "Billing": "", "Labelled": "", "Far": "", "Size": "",
	} {
		if got := ids(page.Find(name, isField)); got != want {
			t.Errorf("Find(%q) = %q, want %q", name, got, want)
		}
	}
	if got := ids(page.Named("Small")); got != "" {
		t.Errorf("a click on text would go to the field %q", got)
	}
}
