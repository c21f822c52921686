package controller

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/fixes/runname"
)

var runNameFix = fix{
	name: "runname",
	does: "refuse a run whose name is too long for MultiKueue, by a policy that \"manifests\" prints",
	hubObjects: func(s Settings, name string) []client.Object {
		return runname.Objects(runname.Options{Name: name + "-run-name", Namespaces: s.Namespaces})
	},
}
