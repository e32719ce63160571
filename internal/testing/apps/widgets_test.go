package apps

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// packagesOf is where a script's libraries are. Some are shared with the quick tests, and need the React that is beside them.
func packagesOf(script string) string {
	if strings.Contains(script, "react-aria") || strings.Contains(script, "shoelace") {
		return rig.NPM("node_modules")
	}
	return NPM("node_modules")
}

// openApp bundles a script of testdata, and shows it in a lane of its own.
func openApp(t *testing.T, script string) *rig.Caller {
	t.Helper()
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), rig.NPM("node_modules", ".bin", "esbuild"), filepath.Join("testdata", script),
		"--bundle", "--minify", "--jsx=automatic", "--loader:.ttf=dataurl", "--outfile="+filepath.Join(dir, "app.js"))
	cmd.Env = append(os.Environ(), "NODE_PATH="+packagesOf(script))
	if output := rig.Finish(cmd); output.Code != 0 {
		t.Fatal(output.Stderr)
	}
	built := func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(dir, path.Base(r.URL.Path)))
	}
	site := rig.Serve(t, rig.Routes{
		"/":        `<link rel="stylesheet" href="/app.css"><div id="root" style="height:400px"></div><script src="/app.js"></script>`,
		"/app.js":  built,
		"/app.css": built,
		"/cities":  findCities,
	})
	c := rig.NewLane(t)
	c.Visit(site.URL)
	c.Until("root.children.length > 0")
	return c
}

// findCities answers as slowly as a distant server, so that a list is empty at first.
func findCities(w http.ResponseWriter, r *http.Request) {
	time.Sleep(300 * time.Millisecond)
	query := strings.ToLower(r.URL.Query().Get("q"))
	cities := slices.DeleteFunc([]string{"Parma", "Paris, Texas", "Paris", "Oslo"}, func(city string) bool {
		return !strings.Contains(strings.ToLower(city), query)
	})
	_ = json.NewEncoder(w).Encode(cities)
}

// named gives the arguments of a fill, from names and values in turn.
func named(pairs ...any) rig.Map {
	var fields []rig.Map
	for pair := range slices.Chunk(pairs, 2) {
		fields = append(fields, rig.Map{"name": pair[0], "value": pair[1]})
	}
	return rig.Map{"fields": fields}
}

func TestOneCallFillsALibrarysForm(t *testing.T) {
	t.Parallel()
	type list = []string
	for script, form := range map[string]struct {
		fill      rig.Map
		submitted rig.Map
		// unverified are the fields whose text is no option of their list.
		unverified list
	}{
		"antd.jsx": {
			fill: named("Name", "Ada", "Bio", "one\ntwo", "Age", 36, "Colour", "Blue", "Room", "Room 150", "Desk", "Room 31",
				"Tags", list{"Blue", "Green"}, "City", "Paris", "Street", "Low Road", "Team", "Spain", "Region", "Europe / Norway",
				"Due", "2030-02-28", "Stay", list{"2030-03-01", "2030-03-09"}, "Hour", "14:30", "Volume", 73, "Size", "Large",
				"Code", "492817", "Dark", true, "Terms", true),
			submitted: rig.Map{
				"Name": "Ada", "Bio": "one\ntwo", "Age": 36, "Colour": "blue", "Room": "room-150", "Desk": "room-31",
				"Tags": list{"green", "blue"}, "City": "paris", "Street": "Low Road", "Team": "spain", "Region": list{"eu", "norway"},
				"Due": "2030-02-28", "Stay": list{"2030-03-01", "2030-03-09"}, "Hour": "14:30", "Volume": 73, "Size": "large",
				"Code": "4 9 2 8 1 7", "Dark": true, "Terms": true,
			},
			unverified: list{"Street"},
		},
		"mui.jsx": {
			fill: named("Name", "Ada", "Age", 36, "Colour", "Blue", "Shades", list{"Blue", "Green"}, "Room", "Room 150",
				"Tags", list{"Blue", "Green"}, "City", "Paris", "Street", "Low Road", "Due", "2030-02-28", "Hour", "14:30",
				"Volume", 73, "Size", "Large", "4 Stars", true, "Dark", true, "Terms", true),
			submitted: rig.Map{
				"Name": "Ada", "Age": "36", "Colour": "blue", "Shades": list{"blue", "green"}, "Room": "Room 150",
				"Tags": list{"Green", "Blue"}, "City": "Paris", "Street": "Low Road", "Due": "2030-02-28", "Hour": "14:30",
				"Volume": 73, "Size": "large", "Stars": 4, "Dark": true, "Terms": true,
			},
			unverified: list{"Street"},
		},
		"element.js": {
			fill: named("Name", "Ada", "Age", 36, "Colour", "Blue", "Room", "Room 150", "Desk", "Room 31", "Tags", list{"Blue", "Green"},
				"City", "Paris", "Street", "High Street", "Region", "Europe / Norway", "Due", "2030-02-28",
				"Stay", list{"2030-03-01", "2030-03-09"}, "Hour", "14:30", "Volume", 73, "Stars", 4, "Size", "Large", "Dark", true, "Terms", true),
			submitted: rig.Map{
				"Name": "Ada", "Age": 36, "Colour": "blue", "Room": "room-150", "Desk": "room-31", "Tags": list{"green", "blue"},
				"City": "paris", "Street": "High Street", "Region": list{"eu", "norway"}, "Due": "2030-02-28",
				"Stay": list{"2030-03-01", "2030-03-09"}, "Hour": "14:30", "Volume": 73, "Stars": 4, "Size": "large", "Dark": true, "Terms": true,
			},
		},
		"radix.jsx": {
			fill: named("Name", "Ada", "Colour", "Blue", "Room", "Room 90", "Volume", 73, "Lowest", 1235, "Highest", 4000,
				"Size", "Large", "Dark", true, "Terms", true, "Bold", true, "Code", "492817"),
			submitted: rig.Map{
				"Name": "Ada", "Colour": "blue", "Room": "room-90", "Volume": "73", "Price[]": "1235,4000",
				"Size": "large", "Dark": "on", "Terms": "on", "Bold": true, "Code": "4 9 2 8 1 7",
			},
		},
		"react-aria.jsx": {
			fill: named("Colour", "Blue", "Shade", "Blue", "Due", "2030-02-28", "Hour", "14:30", "Count", 1234, "Volume", 73,
				"Dark", true, "Size", "Large"),
			submitted: rig.Map{
				"Colour": "blue", "Shade": "blue", "Due": "2030-02-28", "Hour": "14:30:00", "Count": "1234", "Volume": "73", "Dark": "on", "Size": "large",
			},
		},
		"shoelace.js": {
			fill:      named("Name", "Ada", "Colour", "Blue", "Tags", list{"Blue", "Green"}, "Dark", true, "Volume", 73, "Size", "Large"),
			submitted: rig.Map{"Name": "Ada", "Colour": "blue", "Tags": "blue,green", "Dark": "on", "Volume": "73", "Size": "large"},
		},
		"react-select.jsx": {
			fill: named("Colour", "Blue", "Shade", "Green", "Room", "Room 150", "Tags", list{"Blue", "Green"}, "Gone", "",
				"City", "Paris", "Street", "Low Road"),
			submitted: rig.Map{
				"Colour": "blue", "Shade": "green", "Room": "room-150", "Tags": "green,blue", "Gone": "", "City": "paris", "Street": "Low Road",
			},
		},
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			c := openApp(t, "forms/"+script)
			c.Call("chrome_fill", form.fill).Want("fields.#(verified==false)#.name", append(list{}, form.unverified...))
			c.Sees("typeof submitted", "undefined")

			// What is not on offer is refused, and leaves the form as it is.
			c.Fails("invalid_argument", "chrome_fill", named("Colour", "Purple")).Has("error", `["Blue grey","Blue","Green","Red"`)
			c.Fails("invalid_argument", "chrome_fill", named("Colour", "Gold")).Has("error", "disabled")
			c.Call("chrome_click", rig.Map{"name": "Send"})
			c.Until("window.submitted")
			// A one-time code is masked in results, unless it is taken apart.
			c.Sees("({...submitted, ...submitted.Code && {Code: [...submitted.Code].join(' ')}})", form.submitted)
		})
	}
}

func TestAFillInADialogTellsWhatWasNotTaken(t *testing.T) {
	t.Parallel()
	c := openApp(t, "forms/antd-dialog.jsx")
	c.Fails("rejected", "chrome_fill", named("Clearable", "", "Required", "", "Tags", "Blue", "Single", []string{"Red", "Blue"},
		"Stay", "2030-03-01", "Depart", "2030-03-09", "Due", "2030-02-31", "Half", "2030-01-05")).
		Want("fields.#(ok==false)#.name", []string{"Required", "Single", "Due"}).
		Want("fields.#(verified==false)#.name", []string{"Half"})
	c.Sees("[values(), dismissals]", []any{rig.Map{"Required": "red", "Tags": []string{"blue"}, "Single": "blue", "Stay": []string{"1.3.", "9.3."}}, 0})
}
