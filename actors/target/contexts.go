package target

import (
	"context"
	"maps"
)

type createdContext struct {
	Context struct {
		ID      int `json:"id"`
		AuxData struct {
			FrameID   string `json:"frameId"`
			IsDefault bool   `json:"isDefault"`
		} `json:"auxData"`
	} `json:"context"`
}

// contextCreated notes where a frame's own scripts run. It can come before the frame's document is known.
func (s *state) contextCreated(from *session, event *createdContext) {
	const spare = 256 // Entries for frames that are gone, or not yet known.
	about := event.Context.AuxData
	if !about.IsDefault || about.FrameID == "" {
		return
	}
	if from.mainWorlds == nil {
		from.mainWorlds = map[string]int{}
	}
	if len(from.mainWorlds) > 2*len(s.page.documents)+spare {
		maps.DeleteFunc(from.mainWorlds, func(frameID string, _ int) bool { return s.page.documents[frameID] == nil })
	}
	from.mainWorlds[about.FrameID] = event.Context.ID
}

// MainWorld gives the id of the execution context in which a document's own scripts run, or 0 if it has none.
func (f Frames) MainWorld(ctx context.Context, d *Document) (id int, err error) {
	err = f.tab.ask(ctx, func(s *state) {
		if from := s.sessions[d.Session.ID]; from != nil {
			id = from.mainWorlds[d.FrameID]
		}
	})
	return id, err
}
