package check

import (
	"context"
	"fmt"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/framework/fixes/internal/hubrun"
)

// collision says why the spoke cannot take a run of this name, if so. MultiKueue looks for such a run only
// after it has dropped the other spokes, and then waits for it to go.
func (s *Server) collision(ctx context.Context, run *tekton.PipelineRun, clone *kueue.Workload) (reason string) {
	var namesake tekton.PipelineRun
	switch err := s.Spoke.Get(ctx, client.ObjectKeyFromObject(run), &namesake); {
	case apierrors.IsNotFound(err), err == nil && hubrun.SentFor(&namesake, clone):
		return ""
	case err != nil:
		return fmt.Sprintf("PipelineRun %s/%s cannot be looked for on the spoke: %v", run.Namespace, run.Name, err)
	}
	return fmt.Sprintf("the spoke already has another PipelineRun %s/%s: delete that, or use another name", run.Namespace, run.Name)
}
