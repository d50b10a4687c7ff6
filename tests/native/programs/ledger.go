// Spends a third of its time each in the vdso, on the system stack, and in an inlined function.
package main

import (
	"runtime"
	"syscall"
	"time"
)

var sink int

func cpu() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_THREAD, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

//go:noinline
func stamp() {
	for i := 0; i < 20000; i++ {
		sink += time.Now().Nanosecond()
	}
}

//go:noinline
func trace() {
	var callers [16]uintptr
	for i := 0; i < 5000; i++ {
		sink += runtime.Callers(0, callers[:])
	}
}

func mix(value int) int {
	for i := 0; i < 1000000; i, value = i+1, value*31+i { // the hot line
	}
	return value
}

//go:noinline
func total() {
	sink = mix(sink)
}

func main() {
	runtime.LockOSThread()
	for _, work := range []func(){stamp, trace, total} {
		for end := cpu() + 200*time.Millisecond; cpu() < end; {
			work()
		}
	}
}
