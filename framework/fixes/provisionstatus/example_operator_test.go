package provisionstatus_test

import (
	"context"
	"errors"
	"log"

	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/spokeproof/spokeproof/framework/apis/hive"
	"github.com/spokeproof/spokeproof/framework/apis/siteconfig"
	"github.com/spokeproof/spokeproof/framework/fixes/provisionstatus"
)

// addDeploymentReconciler is the whole of a fixed ClusterDeployment controller. An operator uses its own types here.
func addDeploymentReconciler(mgr ctrl.Manager) error {
	c := mgr.GetClient()
	return ctrl.NewControllerManagedBy(mgr).
		For(&hive.ClusterDeployment{}).
		Watches(&siteconfig.ClusterInstance{}, provisionstatus.EnqueueDeployment(c, &hive.ClusterDeploymentList{})).
		Complete(reconcile.AsReconciler(c, deploymentReconciler{mgr}))
}

type deploymentReconciler struct{ mgr ctrl.Manager }

func (r deploymentReconciler) Reconcile(ctx context.Context, deployment *hive.ClusterDeployment) (ctrl.Result, error) {
	return ctrl.Result{}, provisionstatus.SyncStatus(ctx, r.mgr.GetClient(), deployment)
}

func Example_operator() {
	scheme := runtime.NewScheme()
	if err := errors.Join(hive.AddToScheme(scheme), siteconfig.AddToScheme(scheme)); err != nil {
		log.Fatal(err)
	}
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Scheme: scheme})
	if err != nil {
		log.Fatal(err)
	}
	if err := addDeploymentReconciler(mgr); err != nil {
		log.Fatal(err)
	}
	if err := mgr.Start(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}
