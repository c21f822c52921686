package controller

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Flags returns flags that write to s. "controller" and "manifests" share them, so that the printed RBAC and
// the printed Deployment cannot disagree.
func (s *Settings) Flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("settings", pflag.ContinueOnError)
	flags.StringSliceVar(&s.Namespaces, "namespace", s.Namespaces, "serve only this `NAMESPACE`; repeatable (default: all)")
	flags.StringVar(&s.KueueNamespace, "kueue-namespace", s.KueueNamespace, "`NAMESPACE` of Kueue's kubeconfig Secrets")
	for _, f := range fixes {
		flags.VarPF(member{s.Fixes, f.name}, f.name, "", f.does).NoOptDefVal = "true"
		if f.flags != nil {
			f.flags(flags, s)
		}
	}
	return flags
}

// Args returns the flags that turn the default settings into s.
func (s Settings) Args() (args []string) {
	defaults := new(DefaultSettings()).Flags()
	s.Flags().VisitAll(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if values[0] == defaults.Lookup(flag.Name).Value.String() {
			return
		}
		if list, ok := flag.Value.(interface{ GetSlice() []string }); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			args = append(args, "--"+flag.Name+"="+value)
		}
	})
	return args
}

// member is a switch that puts a name in a set.
type member struct {
	set  sets.Set[string]
	name string
}

func (member) Type() string     { return "bool" }
func (m member) String() string { return strconv.FormatBool(m.set.Has(m.name)) }

func (m member) Set(text string) error {
	on, err := strconv.ParseBool(text)
	if m.set.Delete(m.name); on {
		m.set.Insert(m.name)
	}
	return err
}

// pairs is a repeatable flag whose values have two parts around a slash.
type pairs[T any] struct {
	list  *[]T
	form  string
	join  func(first, second string) T
	split func(T) (first, second string)
}

func (p pairs[T]) Type() string   { return p.form }
func (p pairs[T]) String() string { return strings.Join(p.GetSlice(), ",") }

func (p pairs[T]) GetSlice() (values []string) {
	for _, item := range *p.list {
		first, second := p.split(item)
		values = append(values, first+"/"+second)
	}
	return values
}

func (p pairs[T]) Set(text string) error {
	for value := range strings.SplitSeq(text, ",") {
		if strings.Count(value, "/") != 1 {
			return fmt.Errorf("%q is not of the form %s", value, p.form)
		}
		first, second, _ := strings.Cut(value, "/")
		*p.list = append(*p.list, p.join(first, second))
	}
	return nil
}
