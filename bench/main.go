// Command bench times cdp-node beside its peers, and through each of its fronts.
// It checks every result outside the timed part, and prints Markdown tables. It
// runs on Linux, in the repository's root, after deploy/setup.sh bench and make build.
//
//	go run ./bench [-cases REGEXP] [-peers REGEXP] [-rounds FACTOR] [peers|fronts|sizes ...]
package main

import (
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

var (
	chosen *regexp.Regexp
	effort = flag.Float64("rounds", 1, "multiplies the rounds and the time of each case")
	root   = must(os.Getwd())
	binary = filepath.Join(root, "cdp-node")
)

func main() {
	pattern := flag.String("cases", "", "run only the cases whose names match")
	peers := flag.String("peers", "", "race only the peers whose names match")
	flag.Parse()
	contestants = slices.DeleteFunc(contestants, func(c contestant) bool {
		return c.name != "cdp-node" && c.name != "raw CDP" && !regexp.MustCompile(*peers).MatchString(c.name)
	})
	chosen = regexp.MustCompile(*pattern)
	parts := map[string]func(site){"peers": racePeers, "fronts": timeFronts, "sizes": measureSizes}
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"peers", "sizes", "fronts"}
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cleanUp()
		os.Exit(1)
	}()

	pages := servePages()
	for _, name := range names {
		fmt.Printf("\n### %s\n\n", name)
		err := attempt(func() {
			ensure(parts[name] != nil, "the parts are peers, sizes and fronts")
			parts[name](pages)
		})
		cleanUp()
		if err != nil {
			fmt.Fprintln(os.Stderr, "bench:", err)
			os.Exit(1)
		}
	}
	load, _, _ := strings.Cut(string(must(os.ReadFile("/proc/loadavg"))), " ")
	fmt.Printf("\n%d cores, %s, load %s\n", runtime.NumCPU(), runtime.Version(), load)
}

// failure ends a step. The steps are long chains, any link of which spoils the measurement.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func ensure(holds bool, format string, args ...any) {
	if !holds {
		check(fmt.Errorf(format, args...))
	}
}

func ensureHas(text string, parts ...string) {
	for _, part := range parts {
		ensure(strings.Contains(text, part), "%q is not in %.300q", part, text)
	}
}

// attempt runs a step, and returns its failure.
func attempt(step func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			failed, ok := cause.(failure)
			if !ok {
				panic(cause)
			}
			err = failed.error
		}
	}()
	step()
	return nil
}

// eventually polls for what gives no signal.
func eventually(what string, holds func() bool) {
	for giveUp := time.Now().Add(callLimit); !holds(); time.Sleep(2 * time.Millisecond) {
		ensure(time.Now().Before(giveUp), "gave up waiting until %s", what)
	}
}

// samples are times in milliseconds.
type samples []float64

func (s *samples) time(step func()) {
	began := time.Now()
	step()
	*s = append(*s, time.Since(began).Seconds()*1000)
}

func (s samples) median() float64 { return slices.Sorted(slices.Values(s))[len(s)/2] }

// inTurns gives each of count contestants a turn in each round, in an order that
// rotates. Round 0 warms up. If the time is used up it stops after three, times -rounds;
// if that and a minute more are, after one.
func inTurns(count, rounds int, budget time.Duration, turn func(contestant, round int)) {
	end := time.Now().Add(time.Duration(float64(budget) * (*effort)))
	isDue := func(round int) bool {
		switch {
		case round < 2:
			return true
		case float64(round) < 1+3*(*effort):
			return time.Since(end) < time.Minute
		default:
			return float64(round) <= float64(rounds)*(*effort) && time.Now().Before(end)
		}
	}
	for round := 0; isDue(round); round++ {
		for i := range count {
			turn((i+round)%count, round)
		}
	}
}

func figure(ms float64) string {
	if ms < 9.95 {
		return fmt.Sprintf("%.1f", ms)
	}
	return fmt.Sprintf("%.0f", ms)
}

func verdict(got, target float64) string {
	if got <= target {
		return "holds"
	}
	return fmt.Sprintf("**%.2f× over**", got/target)
}

func printRow(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func printHead(cells ...string) {
	printRow(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}
