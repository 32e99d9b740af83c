// As py_pauses.py: go_pauses FRAMES SECONDS [FILE]. With a file, Go's own profiler runs at 1 kHz.
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"strconv"
	"time"
)

func spin(seconds float64) float64 {
	start := time.Now()
	var last, paused time.Duration
	for last.Seconds() < seconds {
		now := time.Since(start)
		if gap := now - last; gap > 2*time.Microsecond && gap < 3*time.Millisecond {
			paused += gap
		}
		last = now
	}
	return 100 * paused.Seconds() / seconds
}

//go:noinline
func descend(depth int, seconds float64) float64 {
	if depth == 0 {
		return spin(seconds)
	}
	return descend(depth-1, seconds)
}

func main() {
	depth, _ := strconv.Atoi(os.Args[1])
	seconds, _ := strconv.ParseFloat(os.Args[2], 64)
	if len(os.Args) > 3 {
		file, _ := os.Create(os.Args[3])
		runtime.SetCPUProfileRate(1000)
		_ = pprof.StartCPUProfile(file)
		defer pprof.StopCPUProfile()
	}
	spin(0.5)
	fmt.Println(descend(depth-5, seconds))
}
