// Two goroutines do the same work, each below a function of its own.
package main

//go:noinline
func inner() (sum float64) {
	for i := 1; i < 40000000; i++ {
		sum += 1 / float64(i)
	}
	return
}

//go:noinline
func left() float64 { return inner() + 1 }

//go:noinline
func right(results chan float64) { results <- inner() }

func main() {
	results := make(chan float64)
	go right(results)
	if left() < <-results {
		panic("unequal")
	}
}
