package main

/*
void crunch(int calls_back);
*/
import "C"

func init() {
	modes["cgo"] = func() { turns(callC) }
	modes["moving"] = func() { turns(callCOnNewStack) }
}

// A new goroutine has a small stack, so each of these callbacks moves it.
func callCOnNewStack() {
	done := make(chan bool)
	go func() {
		callC()
		done <- true
	}()
	<-done
}

//go:noinline
func callC() { C.crunch(1) }

//export calledBack
func calledBack() { descendOnce(depth) }

// The first callback moves the goroutine's stack.
const depth = 200

//go:noinline
func descendOnce(left int) {
	if left == 0 {
		both()
		return
	}
	descendOnce(left - 1)
}
