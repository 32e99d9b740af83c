// Known answers: work MODE SECONDS.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"strconv"
	"sync"
	"time"
)

var (
	seconds float64
	sink    uint64
	modes   = map[string]func(){"split": split, "deep": deep, "goroutines": goroutines,
		"garbage": garbage, "clock": clock, "channels": channels}
)

func turns(work func()) {
	for start := time.Now(); time.Since(start).Seconds() < seconds; {
		work()
	}
}

func spin(n int) {
	x := sink
	for i := 0; i < n; i++ {
		x = x*x + 1013904223 // hot
	}
	sink = x
}

func heavy() { spin(1500000) }
func light() { spin(500000) }

// Both are inlined.
//
//go:noinline
func both() {
	heavy()
	light()
}

func split() { turns(both) }

//go:noinline
func descend[T any](depth int, value T) T {
	if depth == 1 {
		turns(both)
		return value
	}
	return descend(depth-1, value)
}

func deep() { descend(1000, 0) }

type server struct{ done *sync.WaitGroup }

func (s server) serve(route string) {
	defer s.done.Done()
	labels := pprof.Labels("route", route, "kind", "a constant that nothing else reads")
	pprof.Do(context.Background(), labels, func(context.Context) { turns(both) })
}

func idler(done *sync.WaitGroup) {
	defer done.Done()
	turns(both)
}

var indirect = idler

func goroutines() {
	var done sync.WaitGroup
	done.Add(4)
	go server{&done}.serve("/cart/" + strconv.Itoa(1))
	go server{&done}.serve("/cart/" + strconv.Itoa(2))
	go idler(&done)
	go indirect(&done)
	done.Wait()
}

type node struct{ left, right *node }

func grow(depth int) *node {
	if depth == 0 {
		return nil
	}
	return &node{grow(depth - 1), grow(depth - 1)}
}

func garbage() {
	kept := grow(18)
	turns(func() { grow(14) })
	runtime.KeepAlive(kept)
}

func clock() { turns(func() {}) }

func channels() {
	there, back := make(chan int), make(chan int)
	go func() {
		for value := range there {
			back <- value
		}
	}()
	turns(func() {
		there <- 1
		<-back
	})
}

func main() {
	seconds, _ = strconv.ParseFloat(os.Args[2], 64)
	modes[os.Args[1]]()
	fmt.Println("done")
}
