package wire

import "strings"

// Delivery is where the node that took a call will put the files of its result. The node that
// runs the call writes those paths into the result, so that none has to be changed on the way.
type Delivery struct {
	Home      string `json:"home"`
	Separator string `json:"separator"`        // Of paths on that machine.
	SaveAs    string `json:"saveAs,omitempty"` // The path that the call's arguments asked for.
}

// File is a file that a result names.
type File struct {
	// Source is its path on the node that sent the result.
	Source string `json:"source"`
	// It goes to Folder/Unique/Name in the home, or to Delivery.SaveAs if it is the one that was Asked for.
	Folder string `json:"folder"`
	Unique string `json:"unique"`
	Name   string `json:"name"`
	Asked  bool   `json:"asked,omitempty"`
}

// PathOf is where a file will be.
func (d Delivery) PathOf(file File) string {
	if file.Asked && d.SaveAs != "" {
		return d.SaveAs
	}
	return strings.Join([]string{d.Home, file.Folder, file.Unique, file.Name}, d.Separator)
}
