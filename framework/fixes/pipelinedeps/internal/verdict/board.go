package verdict

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Transit is how long a Workload may take to reach a spoke that has been nominated for it.
// Until then, Absent reads as Unknown.
const Transit = 15 * time.Second

// Board holds the latest verdict of each spoke on each Workload. It is safe for concurrent use.
type Board struct {
	// Gate is held from the decision to fail a run until the failure is written. A spoke posts Ready
	// under it and then reads the run again, so a run is never both failed and let through.
	Gate sync.Mutex

	mu       sync.Mutex
	spokes   map[string]*spoke
	onChange func(workload *types.NamespacedName)
}

type spoke struct {
	down     string
	verdicts map[types.NamespacedName]posted
}

type posted struct {
	Verdict
	since time.Time
}

// NewBoard returns an empty board.
func NewBoard() *Board {
	return &Board{spokes: map[string]*spoke{}, onChange: func(*types.NamespacedName) {}}
}

// OnChange sets the function that hears of each change: to one Workload or, with nil, to a whole spoke.
func (b *Board) OnChange(f func(workload *types.NamespacedName)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.onChange = f
}

// Reset forgets a spoke's verdicts. down says why there is no connection, or is empty if there is one.
func (b *Board) Reset(name, down string) {
	b.change(nil, func() bool {
		b.spokes[name] = &spoke{down: down, verdicts: map[types.NamespacedName]posted{}}
		return true
	})
}

// Remove forgets a spoke that has left.
func (b *Board) Remove(name string) {
	b.change(nil, func() bool {
		delete(b.spokes, name)
		return true
	})
}

// Post records a verdict, and returns for how long it has stood. Unknown withdraws one.
func (b *Board) Post(workload types.NamespacedName, v Verdict) (age time.Duration) {
	b.change(&workload, func() bool {
		s := b.spokes[v.Spoke]
		if s == nil {
			return false
		}
		old, found := s.verdicts[workload]
		switch {
		case v.State == Unknown:
			delete(s.verdicts, workload)
			return found
		case old.Verdict == v:
			age = time.Since(old.since)
			return false
		}
		s.verdicts[workload] = posted{v, time.Now()}
		return true
	})
	return age
}

// Of returns the verdict of each of the given spokes on a Workload, in order of name.
func (b *Board) Of(workload types.NamespacedName, spokes []string) []Verdict {
	b.mu.Lock()
	defer b.mu.Unlock()
	var verdicts []Verdict
	for _, name := range slices.Sorted(slices.Values(spokes)) {
		v := Verdict{Spoke: name}
		switch s := b.spokes[name]; {
		case s == nil:
		case s.down != "":
			v.State, v.Message = Unreachable, s.down
		case s.verdicts[workload].State == Absent && time.Since(s.verdicts[workload].since) < Transit:
		default:
			v.State, v.Message = s.verdicts[workload].State, s.verdicts[workload].Message
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}

// Blocked counts, for each spoke, the runs that hold its quota and cannot start.
func (b *Board) Blocked() map[string]int {
	b.mu.Lock()
	defer b.mu.Unlock()
	counts := map[string]int{}
	for name, s := range b.spokes {
		counts[name] = 0
		for _, v := range s.verdicts {
			if v.State == Blocked || v.State == Waiting {
				counts[name]++
			}
		}
	}
	return counts
}

func (b *Board) change(workload *types.NamespacedName, apply func() bool) {
	b.mu.Lock()
	changed, tell := apply(), b.onChange
	b.mu.Unlock()
	if changed {
		tell(workload)
	}
}
