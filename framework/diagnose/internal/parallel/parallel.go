// Package parallel shares the decoding of many objects among the processors.
package parallel

import (
	"runtime"
	"sync"
)

// leastShare keeps short lists on the calling goroutine.
const leastShare = 64

// Map returns what convert makes of each item, and its error, in the items' order.
func Map[From, To any](items []From, convert func(From) (To, error)) ([]To, []error) {
	results, errs := make([]To, len(items)), make([]error, len(items))
	share := max(leastShare, len(items)/runtime.GOMAXPROCS(0)+1)
	work := func(first int) {
		for i := first; i < min(first+share, len(items)); i++ {
			results[i], errs[i] = convert(items[i])
		}
	}
	var others sync.WaitGroup
	for first := share; first < len(items); first += share {
		others.Go(func() { work(first) })
	}
	work(0)
	others.Wait()
	return results, errs
}
