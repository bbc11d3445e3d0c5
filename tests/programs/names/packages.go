// Go's names hold dots, and these two end as a C compiler's suffixes do.
package main

import "os"

type counter struct{ total int }

//go:noinline
func (c *counter) add(n int) { c.total += n }

//go:noinline
func clone(c *counter) { c.add(len(os.Args)) }

//go:noinline
func resolver(c *counter) { clone(c) }

func main() {
	c := &counter{}
	resolver(c)
	os.Exit(c.total)
}
