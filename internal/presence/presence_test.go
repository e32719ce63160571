package presence

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestSweepFindsOnlyAbandonedMarks(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "marks")
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	wantSwept := func(done bool, want ...string) {
		t.Helper()
		var got []string
		check(Sweep(folder, func(name string) bool {
			got = append(got, name)
			return done
		}))
		if !slices.Equal(got, want) {
			t.Fatalf("swept %q, not %q", got, want)
		}
	}
	wantSwept(true)

	marks := map[string]*Mark{}
	for _, name := range []string{"alive", "dead", "withdrawn"} {
		mark, err := Announce(folder, name)
		check(err)
		check(os.Chtimes(filepath.Join(folder, name), time.Time{}, time.Now().Add(-time.Minute)))
		marks[name] = mark
	}
	if _, err := Announce(folder, "alive"); err == nil {
		t.Error("one name is present twice")
	}
	check(marks["dead"].Abandon())
	check(marks["withdrawn"].Withdraw())
	check(os.WriteFile(filepath.Join(folder, "not locked yet"), nil, 0o600))

	wantSwept(false, "dead")
	wantSwept(true, "dead")
	wantSwept(true)
	check(marks["alive"].Withdraw())
}
