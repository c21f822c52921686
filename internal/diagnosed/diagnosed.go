// Package diagnosed lets a spec diagnose its own part of a test fleet, both live and from a dump.
package diagnosed

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/diagnose"
	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/framework/fleet"
)

// A Scope is what one spec has on a fleet.
type Scope struct {
	Bugs          []catalog.Bug
	Hub           *fleet.Cluster
	Spokes, Infra []*fleet.Cluster
	Namespaces    []string
	// Kinds are what the dump holds.
	Kinds []schema.GroupVersionKind
}

// Findings returns the bugs' findings in the scope, which must be at rest. It is an error if the
// dump gives other findings than the live clusters, or if either leaves anything unchecked.
func (s Scope) Findings(ctx context.Context) ([]report.Finding, error) {
	live, err := s.diagnose(ctx, func(c *fleet.Cluster) (diagnose.Source, error) {
		return diagnose.Source{Name: c.Name, Config: c.Config}, nil
	})
	if err != nil {
		return nil, fmt.Errorf("live: %w", err)
	}
	dumped, err := s.diagnose(ctx, func(c *fleet.Cluster) (diagnose.Source, error) { return s.dump(ctx, c) })
	if err != nil {
		return nil, fmt.Errorf("from a dump: %w", err)
	}
	if !reflect.DeepEqual(live.Findings, dumped.Findings) {
		return nil, fmt.Errorf("the live clusters give:\n%s\nbut their dump gives:\n%s", live.Text(), dumped.Text())
	}
	return live.Findings, nil
}

func (s Scope) diagnose(ctx context.Context, open func(*fleet.Cluster) (diagnose.Source, error)) (*report.Report, error) {
	// A spec has waited for its controllers to settle, which is what the grace period stands for.
	opts := diagnose.Options{Namespaces: s.Namespaces, AllHubsGiven: true, GracePeriod: -1}
	for _, bug := range s.Bugs {
		opts.Bugs = append(opts.Bugs, bug.ID)
	}
	for role, clusters := range map[*[]diagnose.Source][]*fleet.Cluster{&opts.Hubs: {s.Hub}, &opts.Spokes: s.Spokes, &opts.Infra: s.Infra} {
		for _, cluster := range clusters {
			source, err := open(cluster)
			if err != nil {
				return nil, err
			}
			*role = append(*role, source)
		}
	}
	result, err := diagnose.Run(ctx, opts)
	if err == nil && len(result.Unchecked)+len(result.Warnings) > 0 {
		err = fmt.Errorf("not all was checked, with warnings %q:\n%s", result.Warnings, result.Text())
	}
	return result, err
}

// dump writes a List for each kind, without managedFields, as "oc adm inspect" does.
func (s Scope) dump(ctx context.Context, cluster *fleet.Cluster) (diagnose.Source, error) {
	var out bytes.Buffer
	for _, kind := range s.Kinds {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind)
		if err := cluster.Client.List(ctx, list); err != nil {
			return diagnose.Source{}, err
		}
		list.Items = slices.DeleteFunc(list.Items, func(item unstructured.Unstructured) bool {
			item.SetManagedFields(nil)
			if kind.Kind == "Namespace" {
				return !slices.Contains(s.Namespaces, item.GetName())
			}
			return item.GetNamespace() != "" && !slices.Contains(s.Namespaces, item.GetNamespace())
		})
		text, err := yaml.Marshal(list)
		if err != nil {
			return diagnose.Source{}, err
		}
		out.WriteString("---\n" + string(text))
	}
	return diagnose.Source{Name: cluster.Name, Stream: &out}, nil
}
