package provisionstatus_test

import (
	"context"
	"fmt"
	"log"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/spokeproof/spokeproof/framework/fixes/provisionstatus"
)

func ExampleAddHealer() {
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := provisionstatus.AddHealer(mgr, provisionstatus.HealerOptions{}); err != nil {
		log.Fatal(err)
	}
	if err := mgr.Start(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}

func ExampleHeal() {
	outcomes, err := provisionstatus.Heal(context.Background(), ctrl.GetConfigOrDie(), provisionstatus.HealOptions{DryRun: true})
	for _, outcome := range outcomes {
		fmt.Println(outcome.Instance, outcome.Action, outcome.Reason)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleHealerRules() {
	for _, rule := range provisionstatus.HealerRules() {
		fmt.Println(rule.Resources, rule.Verbs)
	}
	// Output:
	// [clusterinstances] [list watch]
	// [clusterdeployments] [list watch patch]
	// [events] [create patch]
}
