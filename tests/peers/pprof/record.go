// Records its own CPU and heap profiles into the two files that it is given.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
)

var kept [][]byte
var sum uint64

// Small enough to be inlined.
func mix(x uint64) uint64 {
	x = x*6364136223846793005 + 1442695040888963407
	return x ^ x>>29
}

//go:noinline
func spin(context.Context) {
	for i := 0; i < 100_000_000; i++ {
		sum = mix(sum)
	}
}

//go:noinline
func hoard() {
	for len(kept) < 64 {
		kept = append(kept, make([]byte, 64<<10))
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func create(path string) *os.File {
	file, err := os.Create(path)
	must(err)
	return file
}

func main() {
	runtime.MemProfileRate = 1
	cpu := create(os.Args[1])
	must(pprof.StartCPUProfile(cpu))
	for _, tenant := range []string{"north", "south"} {
		pprof.Do(context.Background(), pprof.Labels("tenant", tenant), spin)
	}
	pprof.StopCPUProfile()
	must(cpu.Close())

	hoard()
	runtime.GC()
	heap := create(os.Args[2])
	must(pprof.Lookup("allocs").WriteTo(heap, 0))
	must(heap.Close())
}
