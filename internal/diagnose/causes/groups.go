package causes

import (
	"fmt"
	"slices"

	"github.com/spokeproof/spokeproof/framework/diagnose/report"
)

// remediesShown bounds the remedy of a cause that each job has for itself.
const remediesShown = 10

// A group is one cause, and all that it holds up.
type group struct {
	first    *cause
	affected []report.Object
	stuck    bool
	remedies []string
}

type groups struct {
	byKey map[groupKey]*group
	order []*group
	// bugs has the findings of the catalogue's rules, which are not said twice.
	bugs map[report.Object][]report.Finding
}

type groupKey struct {
	id, cluster, summary string
	object               report.Object
}

// covers reports whether a bug's finding about a job leaves a cause nothing to add.
func covers(bug report.Finding, r *rule) bool {
	if i := slices.IndexFunc(dispatchBugs, func(b dispatchBug) bool { return b.id == bug.Bug }); i >= 0 {
		return bug.Severity == report.Error && slices.Contains(dispatchBugs[i].replaces, r)
	}
	return slices.Contains(sameAs[bug.Bug], r) || r == unexplained && bug.Severity == report.Error && bug.Confidence == report.High
}

// add counts one job's causes. The position is zero for causes that belong to no job.
func (all *groups) add(t *trace, p position) {
	subject := p.step.Object
	for _, c := range t.causes {
		if c.rule.sizesSpoke && p.state != report.Stuck || slices.ContainsFunc(all.bugs[subject], func(bug report.Finding) bool { return covers(bug, c.rule) }) {
			continue
		}
		key := groupKey{c.ID, c.Cluster, c.Summary, c.Object}
		if c.rule.ofOneJob {
			key.object = report.Object{Namespace: subject.Namespace}
		}
		g := all.byKey[key]
		if g == nil {
			g = &group{first: c}
			all.byKey[key], all.order = g, append(all.order, g)
		}
		if last := len(g.affected) - 1; last >= 0 && g.affected[last] == subject {
			continue
		}
		if subject.Name != "" {
			g.affected = append(g.affected, subject)
		}
		g.stuck = g.stuck || p.state == report.Stuck
		if (c.rule.ofOneJob || len(g.remedies) == 0) && len(g.remedies) <= remediesShown && !slices.Contains(g.remedies, c.Remedy) {
			g.remedies = append(g.remedies, c.Remedy)
		}
	}
}

func (g *group) finding() report.Finding {
	c := g.first
	finding := report.Finding{
		Bug: report.StuckWorkloads, Cause: c.ID, Severity: report.Error, Confidence: report.High,
		Cluster: c.Cluster, Object: c.Object, Summary: c.Summary, Evidence: slices.Clone(c.Evidence), Affected: g.affected,
	}
	extent := "no work waits for it now"
	if len(g.affected) > 0 {
		extent = fmt.Sprintf("it holds up %s", g.affected[0])
	}
	if len(g.affected) > 1 {
		extent += fmt.Sprintf(" and %d more", len(g.affected)-1)
	}
	if !g.stuck {
		if finding.Severity = report.Warning; len(g.affected) > 0 {
			extent += ", which another spoke can still take"
		}
	}
	if c.ID == unexplained.id || c.rule == queueLabelMissing {
		finding.Confidence = report.Medium
	}
	if len(g.remedies) > remediesShown {
		g.remedies[remediesShown] = comment("The others need the same. Run diagnose again for the next.")
	}
	finding.Evidence, finding.Remedy = append(finding.Evidence, extent), lines(g.remedies...)
	return finding
}
