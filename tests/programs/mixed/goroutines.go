// Goroutines whose stacks are nearly full, and which check what lies on them. A signal's frame
// would overwrite their neighbours'.
package main

import "C"

import (
	"fmt"
	"runtime"
	"sync"
	"time"
)

//go:noinline
func fill(depth int, seed uint64) uint64 {
	var words [16]uint64
	for i := range words {
		words[i] = seed
	}
	if depth > 0 {
		fill(depth-1, seed+1)
	} else {
		for i := 0; i < 20000; i++ {
			words[i%16] ^= uint64(i / 32)
		}
		runtime.Gosched()
	}
	for _, word := range words {
		if word != seed {
			panic("a stack was overwritten")
		}
	}
	return seed
}

func main() {
	var group sync.WaitGroup
	end := time.Now().Add(300 * time.Millisecond)
	for i := 0; i < 500; i++ {
		group.Add(1)
		go func(seed int) {
			for time.Now().Before(end) {
				fill(seed%5, uint64(seed))
			}
			group.Done()
		}(i)
	}
	group.Wait()
	fmt.Println("whole")
}
