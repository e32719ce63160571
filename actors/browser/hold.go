package browser

import (
	"context"
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// sweeping are the commands that reach a tab without naming it.
var sweeping = []string{
	"Browser.close", "Browser.crash", "Browser.crashGpuProcess", "Browser.setWindowBounds", "Browser.setContentsSize",
	"Target.sendMessageToTarget",
}

// intrusive are the starts of the commands that act on a page or read it. A tunnel
// keeps the others during a hold, since popups wait for its client to set them up.
var intrusive = []string{
	"Input.", "DOM.", "DOMSnapshot.", "Accessibility.get", "Runtime.evaluate", "Runtime.callFunctionOn", "Target.closeTarget",
	"Page.navigate", "Page.reload", "Page.close", "Page.capture", "Page.printToPDF", "Page.handleJavaScriptDialog",
	"Page.getNavigationHistory", "Network.getRe", "Runtime.getProperties", "Runtime.runScript", "Debugger.evaluate",
}

func intrudes(method string) bool {
	return slices.ContainsFunc(intrusive, func(start string) bool { return strings.HasPrefix(method, start) })
}

// spareHeld refuses a raw command that would reach a tab which a person holds,
// be it from the browser's session or from one that the caller attached.
func (l *link) spareHeld(ctx context.Context, sessionID, method string, params jsonx.Raw) error {
	held := slices.DeleteFunc(l.browser.Known(), func(t Listed) bool { return t.Tab == nil || t.Tab.Barred() == nil })
	if len(held) == 0 || method == "Target.getTargetInfo" || method == "Target.detachFromTarget" {
		return nil
	}
	var named target.Info
	var own struct {
		Info target.Info `json:"targetInfo"`
	}
	_ = jsonx.Unmarshal(params, &named) // Chrome refuses parameters of the wrong type.
	if sessionID != "" {
		if err := l.conn.Session(sessionID).Call(ctx, "Target.getTargetInfo", nil, &own); err != nil {
			return err
		}
	}
	for _, t := range held {
		if slices.Contains(sweeping, method) || t.Tab.Frames().Has(named.ID) || t.Tab.Frames().Has(own.Info.ID) ||
			method == "Target.disposeBrowserContext" && named.ContextID == t.ContextID {
			return target.ErrHeld
		}
	}
	return nil
}
