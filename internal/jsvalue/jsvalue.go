// Package jsvalue reads JavaScript values, exceptions and stacks as Chrome describes them, and words them as DevTools does.
package jsvalue

import (
	"github.com/cdp-node/cdp-node/internal/cdpconn"
)

// Place is a position in a script as Chrome gives it, counted from 0.
type Place struct {
	Function string `json:"functionName"`
	ScriptID string `json:"scriptId"`
	URL      string `json:"url"`
	Line     int    `json:"lineNumber"`
	Column   int    `json:"columnNumber"`
}

// Stack is a call stack, innermost call first.
type Stack struct {
	CallFrames []Place `json:"callFrames"`
}

// Exception is a thrown value, and where it was thrown.
type Exception struct {
	Place
	Text   string  `json:"text"`
	Stack  Stack   `json:"stackTrace"`
	Thrown *Object `json:"exception"`
}

// Describe gives the thrown value, with its stack if it has one.
func (e *Exception) Describe() string {
	if e.Thrown == nil {
		return e.Text
	}
	return e.Thrown.Text()
}

// Evaluation is Chrome's reply to a command that runs JavaScript.
type Evaluation struct {
	Result    Object     `json:"result"`
	Exception *Exception `json:"exceptionDetails"`
}

// Release lets the page free an object. It does not wait, and takes an empty id.
func Release(in cdpconn.Session, objectID string) {
	if objectID != "" {
		in.Send("Runtime.releaseObject", cdpconn.Args{"objectId": objectID})
	}
}
