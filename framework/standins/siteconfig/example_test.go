package siteconfig_test

import (
	"errors"
	"log"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/spokeproof/spokeproof/framework/apis/hive"
	api "github.com/spokeproof/spokeproof/framework/apis/siteconfig"
	"github.com/spokeproof/spokeproof/framework/standins/siteconfig"
)

// A hub on which every ClusterInstance installs at once, and a migrated one shows the bug.
func Example() {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), hive.AddToScheme(scheme), api.AddToScheme(scheme)); err != nil {
		log.Fatal(err)
	}
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Scheme: scheme})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := siteconfig.AddOperator(mgr, siteconfig.Options{}); err != nil {
		log.Fatal(err)
	}
	if err := siteconfig.AddHive(mgr, siteconfig.HiveOptions{}); err != nil {
		log.Fatal(err)
	}
	if err := mgr.Start(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}
