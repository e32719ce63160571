package wire

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// The headers of an answer.
const (
	// HeaderObject says that the body only names an Object, which holds the real one.
	HeaderObject = "Cdp-Object"
	// HeaderStream marks a piece of a call's output, and names its stream.
	HeaderStream = "Cdp-Stream"

	headerCode   = "Cdp-Code"    // The failure's code.
	headerSplit  = "Cdp-Split"   // Where the JSON ends, if text or an image follows it.
	headerImage  = "Cdp-Image"   // The type of that image.
	headerData   = "Cdp-Data"    // Where in the JSON the tool's own members start and end.
	headerFiles  = "Cdp-Files"   // Result.Files.
	headerNotRun = "Cdp-Not-Run" // Result.NotRun.
)

// Result is a call's outcome on its way to the caller. All that a node may need to read or change is
// a field. Data may hold anything that a page said, so nothing looks inside it.
type Result struct {
	Failure *fault.Error // Nil on success.
	// NotRun says that a failed call is known to have done nothing, so that it is safe to make again.
	NotRun bool
	// Data is the tool's own members, as one JSON object, or nil.
	Data []byte
	Origin
	// Files are those that Data names, and that a farm has yet to bring to the caller.
	Files []File

	// A model gets these beside the JSON.
	Text      string
	Image     []byte
	ImageType string
}

// Origin says where a call ran.
type Origin struct {
	TargetID string `json:"targetId,omitempty" mask:"-"`
	Node     string `json:"node,omitempty" mask:"-"` // In a farm.
	Lost     *Lost  `json:"lost,omitempty"`
}

// Lost is what a lane had on a lost worker, before the call reopened it on another.
type Lost struct {
	Lane     string `json:"lane" mask:"-"`
	Node     string `json:"node" mask:"-"`
	TargetID string `json:"targetId,omitempty" mask:"-"`
	URL      string `json:"url,omitempty"`
}

// Failure is the result that reports err.
func Failure(err error) Result { return Result{Failure: fault.From(err)} }

// Refusal is Failure for a call that did not run.
func Refusal(err error) Result { return Result{Failure: fault.From(err), NotRun: true} }

// Answer is the result whose members are those of value, a struct or a map.
func Answer(value any) Result {
	data, err := jsonx.Marshal(value)
	if err != nil {
		return Failure(err)
	}
	return Result{Data: data}
}

// Code is the failure's code, or empty on success.
func (r Result) Code() fault.Code {
	if r.Failure == nil {
		return ""
	}
	return r.Failure.Code
}

// Decode reads Data into v, or returns the failure.
func (r Result) Decode(v any) error {
	if r.Failure != nil {
		return r.Failure
	}
	if r.Data == nil {
		return nil
	}
	return jsonx.Unmarshal(r.Data, v)
}

// Reply is the result as its caller gets it.
func (r Result) Reply() Reply {
	document, _ := r.document()
	return Reply{JSON: document, Code: r.Code(), Text: r.Text, Image: r.Image, ImageType: r.ImageType}
}

// span is a range of bytes.
type span struct{ from, to int }

// document joins the failure, Data and the origin in one object, and says where Data's members are in it.
func (r Result) document() (document []byte, data span) {
	document = make([]byte, 1, len(r.Data)+128)
	document[0] = '{'
	add := func(object []byte) span {
		if len(object) <= len("{}") {
			return span{}
		}
		if len(document) > 1 {
			document = append(document, ',')
		}
		from := len(document)
		document = append(document, object[1:len(object)-1]...)
		return span{from, len(document)}
	}
	if r.Failure != nil {
		failure, _ := jsonx.Marshal(r.Failure)
		add(failure)
	}
	data = add(r.Data)
	origin, _ := jsonx.Marshal(r.Origin)
	add(origin)
	return append(document, '}'), data
}

// Encode gives the result as a message's headers and body. ReadReply and ReadResult both read it.
func (r Result) Encode() (nats.Header, []byte) {
	header := nats.Header{}
	document, data := r.document()
	if data != (span{}) {
		header.Set(headerData, fmt.Sprintf("%d-%d", data.from, data.to))
	}
	if r.Failure != nil {
		header.Set(headerCode, string(r.Failure.Code))
	}
	if r.NotRun {
		header.Set(headerNotRun, "true")
	}
	if len(r.Files) > 0 {
		files, _ := jsonx.Marshal(r.Files)
		header.Set(headerFiles, string(files))
	}
	if r.Image != nil {
		header.Set(headerImage, r.ImageType)
	}
	if r.Text == "" && r.Image == nil {
		return header, document
	}
	header.Set(headerSplit, strconv.Itoa(len(document)))
	return header, slices.Concat(document, []byte(r.Text), r.Image)
}

// ReadResult reverses Encode, for a node that passes the result on.
func ReadResult(header nats.Header, body []byte) Result {
	reply := ReadReply(header, body)
	result := Result{NotRun: header.Get(headerNotRun) != "", Text: reply.Text, Image: reply.Image, ImageType: reply.ImageType}
	envelope := reply.JSON
	if given := header.Get(headerData); given != "" {
		var data span
		_, err := fmt.Sscanf(given, "%d-%d", &data.from, &data.to)
		if err != nil || data.from < 0 || data.from > data.to || data.to > len(envelope) {
			return Failure(fmt.Errorf("a node's answer has the bad header %s: %.40q", headerData, given))
		}
		result.Data = slices.Concat([]byte("{"), envelope[data.from:data.to], []byte("}"))
		// One member with no name stands in for the tool's, which keeps the commas right.
		envelope = slices.Concat(envelope[:data.from], []byte(`"":0`), envelope[data.to:])
	}
	var own struct {
		fault.Error
		Origin
	}
	filesErr := jsonx.Unmarshal([]byte(cmp.Or(header.Get(headerFiles), "null")), &result.Files)
	if err := cmp.Or(filesErr, jsonx.Unmarshal(envelope, &own)); err != nil {
		return Failure(fmt.Errorf("a node's answer cannot be read: %w", err))
	}
	result.Origin = own.Origin
	if reply.Code != "" {
		result.Failure = &own.Error
	}
	return result
}

// Reply is a result at the edge, where it has become one JSON object. A failure is a reply too.
type Reply struct {
	JSON []byte
	Code fault.Code // Empty on success.
	// For a model, these are left out of JSON.
	Text      string
	Image     []byte
	ImageType string
}

// ReadReply reads what Encode wrote, for a caller.
func ReadReply(header nats.Header, body []byte) Reply {
	reply := Reply{JSON: body, Code: fault.Code(header.Get(headerCode)), ImageType: header.Get(headerImage)}
	split, err := strconv.Atoi(header.Get(headerSplit))
	if err != nil || split < 0 || split > len(body) {
		return reply
	}
	reply.JSON = body[:split]
	if reply.ImageType != "" {
		reply.Image = body[split:]
	} else {
		reply.Text = string(body[split:])
	}
	return reply
}

// Decode reads the reply into v, or returns the failure.
func (r Reply) Decode(v any) error {
	if r.Code == "" {
		return jsonx.Unmarshal(r.JSON, v)
	}
	failure := &fault.Error{Code: r.Code}
	_ = jsonx.Unmarshal(r.JSON, failure) // At worst it has only its code.
	return failure
}
