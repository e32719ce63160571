package target

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/actors/target/traffic"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/webstate"
)

// This file is about what Chrome itself asks of a person: file choosers, links to apps, sign-ins and passkeys.
// No picture shows these prompts, and most keep all input from the page while they are up.

// Chrome is what the node knows of how the browser treats its prompts.
type Chrome struct {
	// Unattended says that it is headless and the node's own, so that no person can answer one.
	Unattended bool
	// IgnoresAppLinks says that it asks nothing and opens nothing for a link to an app.
	IgnoresAppLinks bool
}

// The types of Prompt.
const (
	AppPrompt    = "app"
	SignInPrompt = "signIn"
)

// Prompt is a question of Chrome's own that an action has caused.
type Prompt struct {
	Type      string `json:"type"`
	URL       string `json:"url"`
	Dismissed bool   `json:"dismissed,omitempty"`
	Hint      string `json:"hint"`
}

// Describe says what Chrome is asking.
func (p *Prompt) Describe() string {
	if p.Type == AppPrompt {
		return "Chrome is asking whether to open an app for " + p.URL
	}
	return "Chrome is asking for a name and password for " + p.URL
}

// FileChooser is a chooser that an action has opened, and that was given no files.
type FileChooser struct {
	Multiple bool   `json:"multiple,omitempty"`
	Hint     string `json:"hint"`
}

type promptState struct {
	open     *Prompt // The last one, while it may still be up.
	openHost string  // Of the page under it.

	catchingChoosers bool // For the action under way.
	rawCatches       bool // A raw command has asked for the choosers.
}

// pageSchemes are those that Chrome loads itself.
var pageSchemes = []string{"http", "https", "file", "about", "data", "blob", "javascript", "filesystem", "view-source", "devtools", "edge"}

func opensApp(address string) bool {
	scheme, _, found := strings.Cut(address, ":")
	return found && !slices.Contains(pageSchemes, scheme) && !strings.HasPrefix(scheme, "chrome")
}

// notePrompt looks at a navigation that has ended without its document.
func (s *state) notePrompt(r *traffic.Request) {
	switch {
	case opensApp(r.URL):
		s.addPrompt(s.appPrompt(r.URL))
	case r.ErrorText == "net::ERR_INVALID_AUTH_CREDENTIALS" && r == s.page.request:
		s.addPrompt(&Prompt{
			Type: SignInPrompt,
			URL:  r.URL,
			Hint: "add a chrome_route with username and password for this site, and open the page again; any navigation closes the prompt",
		})
	}
}

func (s *state) appPrompt(address string) *Prompt {
	prompt := &Prompt{Type: AppPrompt, URL: events.Cut(address, 500), Dismissed: s.tab.Env.Chrome.IgnoresAppLinks}
	if prompt.Dismissed {
		prompt.Hint = "no app was opened; look for the page's way to go on in the browser"
	} else {
		prompt.Hint = "a person can answer Chrome's prompt (chrome_wait with human); to close it, chrome_navigate to about:blank and then back"
	}
	return prompt
}

func (s *state) addPrompt(prompt *Prompt) {
	if s.tab.Status().Private() { // It is the person's, and so is its URL.
		return
	}
	if s.action != nil {
		s.action.effects.Prompt = prompt
	}
	if !prompt.Dismissed {
		s.prompts.open = prompt
		s.prompts.openHost = webstate.HostOf(Origin(s.tab.Status().URL))
	}
}

// closePrompt is for a new main document. A sign-in's prompt lies over the error page that follows its request, and
// goes with that page. An app's stays for as long as the tab is on the same site.
func (s *state) closePrompt(frame frameInfo) {
	open := s.prompts.open
	switch {
	case open == nil:
	case open.Type == SignInPrompt && frame.UnreachableURL != "" && CleanURL(frame.UnreachableURL) == open.URL:
	case open.Type == AppPrompt && webstate.HostOf(Origin(frame.address())) == s.prompts.openHost:
	default:
		s.prompts.open = nil
	}
}

// silencePasskeys keeps a page's request for a passkey waiting without a prompt, where nobody could answer one.
// It adds no authenticator, so one that a raw command adds works.
func (s *state) silencePasskeys(to *session) {
	if to.Kind == "page" && s.tab.Env.Chrome.Unattended {
		to.Send("WebAuthn.enable", cdpconn.Args{"enableUI": false})
	}
}

type chooserEvent struct {
	FrameID   string `json:"frameId"`
	Mode      string `json:"mode"`
	BackendID int    `json:"backendNodeId"` // Of the input. showOpenFilePicker has none.
}

func (s *state) chooserOpened(_ *session, event *chooserEvent) {
	a := s.action
	if a == nil {
		return
	}
	chooser := &FileChooser{Multiple: event.Mode == "selectMultiple", Hint: "to answer it, use chrome_fill with files on the element that opened it"}
	a.chooserInput = Node{}
	if event.BackendID == 0 {
		chooser.Hint = "this kind (showOpenFilePicker) cannot be answered; use chrome_fill with files on a drop zone, or ask a person"
	} else {
		a.chooserInput = Node{Document: s.page.documents[event.FrameID], BackendID: event.BackendID}
	}
	a.effects.FileChooser = chooser
}

// catchChoosers keeps Chrome from showing file choosers, or lets it again.
func (s *state) catchChoosers(on bool) (sent []*cdpconn.Pending) {
	if s.prompts.catchingChoosers == on {
		return nil
	}
	s.prompts.catchingChoosers = on
	for _, to := range s.sessions {
		if to.HasDocuments() {
			sent = append(sent, to.Send("Page.setInterceptFileChooserDialog", cdpconn.Args{"enabled": on || s.prompts.rawCatches}))
		}
	}
	return sent
}

// Prompts deals with Chrome's own prompts for the action under way. Outside an action, they are the person's.
type Prompts struct{ tab *Tab }

// Prompts gives the handle on Chrome's own prompts.
func (t *Tab) Prompts() Prompts { return Prompts{t} }

// BeforeInput sees to it that an action's input opens no file chooser on a person's screen. A headless Chrome shows none anyway.
func (p Prompts) BeforeInput(ctx context.Context) error {
	if p.tab.Env.Chrome.Unattended {
		return nil
	}
	return p.catchChoosers(ctx)
}

// ExpectChooser keeps the action's next file chooser open for AwaitChooser.
func (p Prompts) ExpectChooser(ctx context.Context) error {
	err := p.tab.ask(ctx, func(s *state) {
		if a := s.action; a != nil {
			a.effects.FileChooser = nil
			a.chooserInput = Node{}
		}
	})
	if err != nil {
		return err
	}
	return p.catchChoosers(ctx)
}

// catchChoosers lasts until the action ends. It waits for Chrome's answers, since input could overtake the command.
func (p Prompts) catchChoosers(ctx context.Context) error {
	var sent []*cdpconn.Pending
	if err := p.tab.ask(ctx, func(s *state) { sent = s.catchChoosers(s.action != nil) }); err != nil {
		return err
	}
	bounded, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	for _, pending := range sent {
		_ = p.tab.Await(bounded, pending, 0, nil) // A frame that is busy or gone opens no chooser.
	}
	return nil
}

// AwaitChooser gives the input whose chooser has opened since ExpectChooser, which is then no effect of the action.
// The node has no Document if none opens within limit, or if the chooser has no input.
func (p Prompts) AwaitChooser(ctx context.Context, limit time.Duration) (field Node, err error) {
	p.tab.within(ctx, limit, func(s *state) bool {
		a := s.action
		if a == nil || a.effects.FileChooser == nil {
			return false
		}
		field = a.chooserInput
		if field.Document != nil {
			a.effects.FileChooser = nil
		}
		return true
	})
	return field, cmp.Or(p.tab.Status().Blocker(0), ctx.Err())
}

// Suspects gives what may be keeping input from the page: a prompt that is known to have come up, and
// the URL of the newest request without an answer, for which Chrome may be asking for a password.
func (p Prompts) Suspects(ctx context.Context) (open *Prompt, unanswered string, err error) {
	err = p.tab.ask(ctx, func(s *state) {
		open = s.prompts.open
		var newest time.Time
		for r := range s.traffic.Open() {
			if !r.Answered() && r.StartedAt.After(newest) && !s.withheldRequests[r.RequestID] {
				newest = r.StartedAt
				unanswered = r.URL
			}
		}
	})
	return open, unanswered, err
}
