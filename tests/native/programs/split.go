// Spends three parts of its time in heavy and one in light, and then sleeps for 400 ms.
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

func burn(length time.Duration) {
	for end := cpu() + length; cpu() < end; {
		for i := 0; i < 500000; i++ {
			sink = sink*31 + i
		}
	}
}

//go:noinline
func heavy() { burn(600 * time.Millisecond) }

//go:noinline
func light() { burn(200 * time.Millisecond) }

//go:noinline
func nap() {
	rest := syscall.NsecToTimespec(400e6)
	for syscall.Nanosleep(&rest, &rest) != nil {
	}
}

func main() {
	runtime.LockOSThread()
	heavy()
	light()
	nap()
}
