package hypershift_test

import (
	"context"
	"fmt"
	"log"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	api "github.com/spokeproof/spokeproof/framework/apis/hypershift"
	"github.com/spokeproof/spokeproof/framework/standins/hypershift"
)

// Without a platform callback, the faulty command deletes the cluster without asking for cleanup.
func ExampleDestroy() {
	scheme := runtime.NewScheme()
	if err := api.AddToScheme(scheme); err != nil {
		log.Fatal(err)
	}
	cluster := &api.HostedCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "clusters", Name: "example"}}
	c := fake.NewClientBuilder().WithScheme(scheme).WithObjects(cluster).WithInterceptorFuncs(interceptor.Funcs{
		Delete: func(ctx context.Context, c client.WithWatch, obj client.Object, opts ...client.DeleteOption) error {
			fmt.Println("cleanup requested:", api.WantsCleanup(obj))
			return c.Delete(ctx, obj, opts...)
		},
	}).Build()

	fmt.Println(hypershift.Destroy(context.Background(), c, client.ObjectKeyFromObject(cluster), hypershift.DestroyOptions{CloudResources: true}))
	// Output:
	// cleanup requested: false
	// <nil>
}
