package main

/*
void crunch(int calls_back);
*/
import "C"

func init() {
	modes["cgo"] = func() { turns(callC) }
}

//go:noinline
func callC() { C.crunch(1) }

//export calledBack
func calledBack() { both() }
