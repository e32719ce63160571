// Package input builds the commands that send mouse and keyboard input to a page.
package input

import (
	cdpinput "github.com/mafredri/cdp/protocol/input"
)

// Point is a place in CSS pixels from the corner of a viewport.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Command is a CDP command that has not been sent yet.
type Command struct {
	Method string
	Params any
}

// MouseEvent is a mouse event under construction.
type MouseEvent = cdpinput.DispatchMouseEventArgs

// NewMouseEvent starts an event of a kind, such as mouseMoved or mousePressed.
func NewMouseEvent(kind string, at Point) *MouseEvent {
	return cdpinput.NewDispatchMouseEventArgs(kind, at.X, at.Y)
}

// Mouse gives the commands that send mouse events.
func Mouse(events ...*MouseEvent) []Command {
	var commands []Command
	for _, event := range events {
		commands = append(commands, Command{Method: "Input.dispatchMouseEvent", Params: event})
	}
	return commands
}

// Keys gives the commands that send key events.
func Keys(events []*cdpinput.DispatchKeyEventArgs) []Command {
	var commands []Command
	for _, event := range events {
		commands = append(commands, Command{Method: "Input.dispatchKeyEvent", Params: event})
	}
	return commands
}

// Text gives the command that inserts text at the caret in one piece, with no key events.
func Text(text string) []Command {
	return []Command{{Method: "Input.insertText", Params: cdpinput.NewInsertTextArgs(text)}}
}
