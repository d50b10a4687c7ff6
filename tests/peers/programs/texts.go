// Writes each of Go's profiles as text and as protobuf, and then panics.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"time"
)

var kept [][]byte

func fill() {
	for i := 0; i < 4000; i++ {
		kept = append(kept, make([]byte, 1000+i*10))
	}
}

func wait(never chan int) { <-never }

func contend(lock *sync.Mutex, done *sync.WaitGroup) {
	for i := 0; i < 20; i++ {
		lock.Lock()
		time.Sleep(time.Millisecond)
		lock.Unlock()
	}
	done.Done()
}

func main() {
	runtime.SetBlockProfileRate(1)
	runtime.SetMutexProfileFraction(1)
	fill()
	pprof.Do(context.Background(), pprof.Labels("tenant", `a "b"`), func(context.Context) {
		for i := 0; i < 5; i++ {
			go wait(make(chan int))
		}
	})
	var lock sync.Mutex
	var done sync.WaitGroup
	done.Add(2)
	go contend(&lock, &done)
	go contend(&lock, &done)
	done.Wait()
	runtime.GC()
	for _, name := range []string{"heap", "block", "mutex", "goroutine"} {
		file, _ := os.Create(name + ".txt")
		pprof.Lookup(name).WriteTo(file, 1)
	}
	file, _ := os.Create("dump.txt")
	pprof.Lookup("goroutine").WriteTo(file, 2)
	panic("the end")
}
