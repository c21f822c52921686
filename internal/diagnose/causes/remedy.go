package causes

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/spokeproof/spokeproof/internal/diagnose/oc"
	"github.com/spokeproof/spokeproof/internal/diagnose/queueing"
	"github.com/spokeproof/spokeproof/internal/diagnose/snapshot"
	"github.com/spokeproof/spokeproof/internal/quote"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

// fields is part of a manifest or a patch.
type fields = map[string]any

func asJSON(value any) string {
	data, _ := json.Marshal(value) // Remedies hold only strings, maps and API types.
	return string(data)
}

func lines(commands ...string) string {
	return strings.Join(slices.DeleteFunc(commands, func(command string) bool { return command == "" }), "\n")
}

func (t *trace) kubectl(c *snapshot.Cluster, namespace string, words ...string) string {
	if c == t.hub {
		return oc.Kubectl.Command(c, namespace, words...)
	}
	return oc.Kubectl.OnSpoke(c, namespace, words...)
}

// on returns the command that applies a verb to an object.
func (t *trace) on(p place, verb string, words ...string) string {
	return t.kubectl(p.cluster, p.namespace, append([]string{verb, oc.Object(p.kind, p.name)}, words...)...)
}

func (t *trace) mergePatch(p place, spec fields) string {
	return t.on(p, "patch", "--type=merge", "-p", asJSON(fields{"spec": spec}))
}

type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// jsonPatch changes entries of lists. Give it a test first, so that it cannot hit another entry later.
func (t *trace) jsonPatch(p place, operations ...operation) string {
	return t.on(p, "patch", "--type=json", "-p", asJSON(operations))
}

// create returns the command that creates an object with a spec. apiVersion is one that the cluster serves.
func (t *trace) create(p place, apiVersion string, spec fields) string {
	return quote.Command("printf", "%s", manifest(p, apiVersion, spec)) + " | " + t.kubectl(p.cluster, "", "create", "-f", "-")
}

func manifest(p place, apiVersion string, spec fields) string {
	if apiVersion == "" {
		apiVersion = p.kind.APIVersion()
	}
	metadata := fields{"name": p.name}
	if p.namespace != "" {
		metadata["namespace"] = p.namespace
	}
	return asJSON(fields{"apiVersion": apiVersion, "kind": p.kind.Name, "metadata": metadata, "spec": spec})
}

// variable is a shell word that refuses to run until the admin has made a choice.
func variable(name, meaning string) string {
	return fmt.Sprintf(`"${%s:?set it to %s}"`, name, meaning)
}

// choice is the word for a name, or a variable if none suggests itself.
func choice(name, otherwise string) string {
	if name == "" {
		return otherwise
	}
	return quote.Command(name)
}

// anew is a jq filter that drops what a server has added to an object.
const anew = `last | del(.status) | .metadata |= {name, namespace, labels, annotations, ownerReferences}`

// save returns the command that saves an object in the current folder, and the file as a shell word.
// It appends to the file, so that running it twice cannot empty that.
func (t *trace) save(p place) (command, file string) {
	file = quote.Command(strings.ReplaceAll(strings.ToLower(p.kind.Name)+"-"+p.namespace+"-"+p.name+".json", "/", "-"))
	return t.on(p, "get", "-o", "json") + " >> " + file, file
}

func (t *trace) saveAndDelete(p place) string {
	save, _ := t.save(p)
	return save + " && " + t.on(p, "delete")
}

// replace returns the command that changes an immutable field, by saving an object, deleting it and creating it again.
// edit is a jq filter, in which $name is the given shell word.
func (t *trace) replace(p place, name, edit string) string {
	save, file := t.save(p)
	jq := "jq -s "
	if name != "" {
		jq += "--arg name " + name + " "
	}
	return save + " && " + jq + quote.Command(anew+" | "+edit) + " " + file + " | " + t.kubectl(p.cluster, "", "replace", "--force", "-f", "-")
}

// retry returns the command that makes MultiKueue look at a Workload again. Nothing reads the annotation's value.
func (t *trace) retry(w *queueing.Workload) string {
	return t.on(placeOf(t.hub, queueing.Workloads, w), "annotate", "--overwrite") + ` spokeproof.dev/retried="$(date +%s)"`
}

// kueueLog returns the command that shows what a cluster's Kueue has logged about something.
func (t *trace) kueueLog(c *snapshot.Cluster, about string) string {
	return t.kubectl(c, t.installation(c).Namespace, "logs", "deployment/"+upstream.DeploymentName, "--all-pods") + " | " + quote.Command("grep", "-F", "-e", about)
}

func (t *trace) editKueueConfig(c *snapshot.Cluster) string {
	namespace := t.installation(c).Namespace
	return lines(t.on(place{c, queueing.ConfigMaps, namespace, upstream.ConfigMapName}, "edit"),
		t.kubectl(c, namespace, "rollout", "restart", "deployment/"+upstream.DeploymentName))
}

func (t *trace) installation(c *snapshot.Cluster) queueing.Installation {
	return once(t, memoKey{what: "installation", cluster: c}, func(*trace) queueing.Installation { return queueing.InstallationOn(c) })
}

// similar returns the name that a mistyped one most likely meant, or "".
func similar(mistyped string, names []string) (best string) {
	limit := min(len(mistyped)/4+1, 3)
	for _, name := range slices.Sorted(slices.Values(names)) {
		if distance := levenshtein.ComputeDistance(mistyped, name); distance <= limit && distance > 0 && distance < len(name) {
			best, limit = name, distance-1
		}
	}
	return best
}

func namesOf[T metav1.Object](objects []T) (names []string) {
	for _, object := range objects {
		names = append(names, object.GetName())
	}
	return names
}

// resembles is the evidence for a typo, if there is one.
func resembles(kind *snapshot.Kind, name string) string {
	if name == "" {
		return ""
	}
	return fmt.Sprintf("there is a %s with the similar name %s", kind.Name, name)
}
