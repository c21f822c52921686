package supply

import (
	"context"
	"strings"

	"github.com/spokeproof/spokeproof/framework/internal/closure"
)

type write = func(context.Context) error

// decide returns the write that one need calls for, if any, or records why the run cannot go on.
func (p *pass) decide(ctx context.Context, need closure.Need) (write, error) {
	if p.started && need.Optional {
		// An object that appears in the middle of a run would change it.
		return nil, nil
	}
	s, err := p.look(ctx, need.Ref)
	switch {
	case err != nil:
		return nil, err
	case s.hidden:
		// Blocking would break the runs whose Secrets reach the spoke by other means.
		if !need.Optional {
			p.notice(ReasonNotChecked, "%s: %s must exist there already; the controller may not read this namespace's Secrets", p.SpokeName, need.Ref)
		}
		return nil, nil
	case s.onSpoke == nil:
		return p.whenAbsent(ctx, need, s)
	case s.onSpoke.GetDeletionTimestamp() != nil:
		p.block("%s is being deleted on the spoke", need.Ref)
		return nil, nil
	case IsCopy(s.onSpoke):
		return p.whenCopied(ctx, need, s)
	case s.source == nil:
		return nil, nil
	}
	same, err := p.matches(ctx, need.Ref, s, content)
	if err == nil && !same {
		p.block("%s differs from the hub's, and is the spoke's own", need.Ref)
	}
	return nil, err
}

func (p *pass) whenAbsent(ctx context.Context, need closure.Need, s *sighting) (write, error) {
	switch {
	case s.source != nil && need.Kind == closure.Claim:
		if need.Optional {
			return nil, nil
		}
		return p.claim(ctx, need.Ref, s.source)
	case s.source != nil:
		return func(ctx context.Context) error { return p.create(ctx, need.Ref, s.source) }, nil
	case s.withheld != "" && need.Optional:
		p.notice(ReasonWithheld, "%s: the run goes without the optional %s: %s", p.SpokeName, need.Ref, s.withheld)
	case s.withheld != "":
		p.block("%s is not on the spoke, and %s", need.Ref, s.withheld)
	case !need.Optional:
		return nil, p.whenNowhere(ctx, need.Ref)
	}
	return nil, nil
}

// whenNowhere lets the run meet what it would on one cluster: Tekton's own error for a definition,
// and for the rest a pod that waits, perhaps for an earlier task to make the object.
func (p *pass) whenNowhere(ctx context.Context, ref closure.Ref) error {
	if !p.started {
		other, err := p.elsewhere(ctx, ref)
		if err != nil {
			return err
		}
		if other != "" {
			p.block("%s is neither on the hub nor on this spoke, but %s has it", ref, other)
			return nil
		}
	}
	p.Lacking = true
	p.notice(ReasonMissing, "%s: %s is neither on the hub nor on the spoke", p.SpokeName, ref)
	return nil
}

// whenCopied shares a copy that is up to date, and replaces any other once no run is using it.
func (p *pass) whenCopied(ctx context.Context, need closure.Need, s *sighting) (write, error) {
	share := func(ctx context.Context) error { return p.share(ctx, need.Ref, s.onSpoke) }
	switch {
	case p.started && !p.Policy.Allows(need.Ref, p.run.Namespace):
		return nil, nil
	case p.started:
		return share, nil
	case s.withheld != "" && !need.Optional:
		p.block("%s is on the spoke only for other runs, and %s", need.Ref, s.withheld)
		return nil, nil
	case s.source != nil:
		if same, err := p.matches(ctx, need.Ref, s, contentAndMarks); err != nil || same {
			return share, err
		}
	}

	users, err := p.otherUsers(ctx, s.onSpoke)
	if err != nil {
		return nil, err
	}
	if len(users) > 0 {
		p.wait("%s has changed on the hub, and its old copy is in use by Workload %s", need.Ref, strings.Join(users, ", "))
		return nil, nil
	}
	next, err := p.whenAbsent(ctx, need, s)
	return func(ctx context.Context) error {
		// A patch would not do: a ConfigMap or Secret may be immutable.
		if err := p.remove(ctx, need.Ref, s.onSpoke); err != nil || next == nil {
			return err
		}
		return next(ctx)
	}, err
}
