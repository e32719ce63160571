package events_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/cdp-node/cdp-node/buffers/timeline"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/export"
)

func TestANewKindIsOneRowAndItsProducer(t *testing.T) {
	t.Parallel()
	s := openStore(t, testrig.Dir(t), roomy)
	s.Secrets.Keep("hunter2hunter2")
	s.Append(events.Event{Kind: events.KindCall, Type: events.TypeFinished, Lane: "a", TargetID: "T", CallID: "C", Data: &events.Call{Tool: "any"}})
	s.Append(events.Event{Kind: events.KindBeacon, Type: "sent", Lane: "a", TargetID: "T", CallID: "C", Data: &events.Beacon{URL: "/hunter2hunter2", Size: 3}})

	page, err := timeline.Read(t.Context(), s.Log, timeline.Query{Lane: "a", Limit: 9, Shows: func(string) bool { return true }})
	testrig.Check(t, err)
	if text, _ := page.Steps[0].Effects[0].Summary(99); text != "beacon to /***" {
		t.Errorf("the timeline says %q", text)
	}
	filter := events.Filter{Kinds: events.ParseKinds("beacon")}
	entry, err := s.follow(events.Options{Filter: filter, NoFollow: true}).Next(t.Context())
	testrig.Check(t, err)
	if got := *entry.Data.(*events.Beacon); got != (events.Beacon{URL: "/***", Size: 3}) {
		t.Errorf("a feed gave %+v", got)
	}
	var file strings.Builder
	_, err = export.Export{Conn: s.conn, Filter: filter}.Write(t.Context(), "jsonl", &file)
	testrig.Check(t, err)
	testrig.Parse(t, []byte(file.String())).Want("kind", "beacon").Want("data.size", 3)
	if got := *events.Withhold(events.KindBeacon, entry.Data).(*events.Beacon); got != (events.Beacon{}) {
		t.Errorf("its row says nothing of holds, and a hold keeps %+v", got)
	}
	if !events.KindBeacon.Droppable() {
		t.Error("it is not droppable")
	}
}

// fill puts a text in every string that a value can hold.
func fill(v reflect.Value, text string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(text)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), text)
	case reflect.Struct:
		for field, value := range v.Fields() {
			// These are Chrome's words or ours. A download's name is how its file is found.
			ours := field.Tag.Get("mask") == "-" || strings.Contains(" Method MimeType ErrorText Type Reason Name Path ", " "+field.Name+" ")
			if field.IsExported() && !ours {
				fill(value, text)
			}
		}
	case reflect.Slice:
		if v.Type() != reflect.TypeFor[json.RawMessage]() {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0), text)
		}
	case reflect.Map:
		if v.Type() == reflect.TypeFor[map[string]string]() {
			v.Set(reflect.ValueOf(map[string]string{text: text}))
		}
	default:
	}
}

func TestAHoldHidesThePagesTextOfEveryKind(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"typed", "https://ada:typed@host/typed?typed", "data:typed"} {
		payloads := map[events.Kind]any{"unknown": map[string]string{"text": text}}
		for _, kind := range events.Kinds() {
			payloads[kind] = events.NewData(kind)
			fill(reflect.ValueOf(payloads[kind]).Elem(), text)
		}
		for kind, payload := range payloads {
			before, _ := json.Marshal(payload)
			kept, err := json.Marshal(events.Withhold(kind, payload))
			after, _ := json.Marshal(payload)
			if err != nil || strings.Contains(string(kept), "typed") || string(before) != string(after) {
				t.Errorf("of %s a hold keeps %s (%v), and leaves %s", before, kept, err, after)
			}
		}
	}
}

func TestACallSaysWhetherItActs(t *testing.T) {
	t.Parallel()
	for record, want := range map[string]bool{
		`{"tool": "chrome_later", "acts": true}`: true, `{"tool": "chrome_click", "acts": false}`: false,
		// The first release did not record it.
		`{"tool": "chrome_click"}`: true, `{"tool": "chrome_dialog"}`: true, `{"tool": "chrome_snapshot"}`: false, `{"tool": "chrome_console"}`: false,
	} {
		var call events.Call
		testrig.Check(t, json.Unmarshal([]byte(record), &call))
		if call.Acting() != want {
			t.Errorf("%s: want %v", record, want)
		}
	}
}
