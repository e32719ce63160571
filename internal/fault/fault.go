// Package fault is the one shape of failure that callers see: a stable code,
// what was observed, and the next step.
package fault

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
)

// Code is a stable word that programs may branch on.
type Code string

// The codes. docs/calling.md explains each.
const (
	InvalidArgument Code = "invalid_argument"
	NotFound        Code = "not_found"
	Ambiguous       Code = "ambiguous"
	StaleRef        Code = "stale_ref"
	Covered         Code = "covered"
	NotVisible      Code = "not_visible"
	Disabled        Code = "disabled"
	NotEditable     Code = "not_editable"
	Rejected        Code = "rejected"
	Exception       Code = "exception"
	DialogOpen      Code = "dialog_open"
	Paused          Code = "paused"
	NotPaused       Code = "not_paused"
	Held            Code = "held"
	Crashed         Code = "crashed"
	TabClosed       Code = "tab_closed"
	Asleep          Code = "asleep"
	Timeout         Code = "timeout"
	Canceled        Code = "canceled"
	NotConnected    Code = "not_connected"
	Blocked         Code = "blocked"
	TooLarge        Code = "too_large"
	Busy            Code = "busy"
	DiskFull        Code = "disk_full"
	NodeLost        Code = "node_lost"
	OutcomeUnknown  Code = "outcome_unknown"
	Conflict        Code = "conflict"
	Unauthorized    Code = "unauthorized"
	Unsupported     Code = "unsupported"
	Protocol        Code = "cdp_error"
	Internal        Code = "internal"
)

// Error is a failure that the caller can act on. Its JSON is the wire form.
type Error struct {
	Message string `json:"error"`
	Code    Code   `json:"code" mask:"-"`
	Hint    string `json:"hint,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// New describes what was observed. Add the next step with Next.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Next returns a copy of e with the next step for the caller.
func (e *Error) Next(format string, args ...any) *Error {
	return &Error{Code: e.Code, Message: e.Message, Hint: fmt.Sprintf(format, args...)}
}

// Faulter is an error that knows its caller-facing form.
type Faulter interface {
	error
	Fault() *Error
}

// Fault makes Error a Faulter.
func (e *Error) Fault() *Error { return e }

// From gives any error its caller-facing form. It returns nil for nil.
func From(err error) *Error {
	if known, ok := errors.AsType[Faulter](err); ok {
		return known.Fault()
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.DeadlineExceeded):
		return New(Timeout, "no answer before the deadline").Next("check the tab's state with chrome_list_targets, then try again")
	case errors.Is(err, syscall.ENOSPC):
		return New(DiskFull, "%v", err).Next("ask the user to free space on that disk; tools that write no file still work")
	case errors.Is(err, context.Canceled):
		return New(Canceled, "the call was cancelled").Next("what it had already done stands; look before repeating it")
	}
	return New(Internal, "%v", err).Next("see node.log in the node's home")
}

// Is reports whether err has one of the codes.
func Is(err error, codes ...Code) bool {
	return err != nil && slices.Contains(codes, From(err).Code)
}
