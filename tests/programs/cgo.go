// Works in Go and in C on several threads. Go preempts goroutines with the signal that libgprof ticks with.
package main

/*
__attribute__ ((noinline)) unsigned
stir_in_c (unsigned value)
{
  for (int i = 0; i < 2000000; i++)
    value = value * 31 + (value >> 7);
  return value;
}
*/
import "C"

import (
	"fmt"
	"runtime"
	"sync/atomic"
)

//go:noinline
func stirInGo(value uint32) uint32 {
	for i := 0; i < 2000000; i++ {
		value = value*33 + value>>5
	}
	return value
}

func main() {
	// This loop makes no call, so a collection ends only if Go's own signal still arrives.
	var stop atomic.Bool
	go func() {
		for !stop.Load() {
		}
	}()
	for i := 0; i < 3; i++ {
		runtime.Gosched()
		runtime.GC()
	}
	stop.Store(true)

	results := make(chan uint32)
	for seed := uint32(1); seed <= 4; seed++ {
		go func(value uint32) {
			for i := 0; i < 10; i++ {
				value = stirInGo(uint32(C.stir_in_c(C.uint(value))))
			}
			results <- value
		}(seed)
	}
	fmt.Println(<-results + <-results + <-results + <-results)
}
