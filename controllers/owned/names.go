// Package owned builds the Kubernetes objects that a campaign owns. Every
// builder is a pure function of the campaign.
package owned

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
)

// The labels on every owned object.
const (
	LabelName      = "app.kubernetes.io/name"
	LabelManagedBy = "app.kubernetes.io/managed-by"
	LabelComponent = "app.kubernetes.io/component"
	LabelCampaign  = "daybreak.email/campaign"

	// Manager is the value of LabelManagedBy, and the operator's field manager.
	Manager = "daybreak"
)

// The components that are not worker roles.
const (
	ComponentConfig = "config"
	ComponentNATS   = "nats"
)

// plain matches the campaign names that can start any object's name as they
// are. A Service's name is the strictest in form, a StatefulSet's in length.
var plain = regexp.MustCompile(`^[a-z][-a-z0-9]{0,39}$`)

// Name returns the name of one component's objects, such as daily-send. It must
// never change between releases: the broker's volume is found by it.
func Name(campaign, component string) string {
	if plain.MatchString(campaign) {
		return campaign + "-" + component
	}
	readable := strings.ReplaceAll(campaign, ".", "-")
	if readable[0] <= '9' {
		readable = "c" + readable
	}
	return readable[:min(len(readable), 31)] + "-" + digest(campaign) + "-" + component
}

// Selector returns the labels that pick one component of a campaign.
func Selector(campaign, component string) map[string]string {
	return map[string]string{LabelCampaign: campaign, LabelComponent: component}
}

// Belongs reports whether the operator made this object for a campaign of this
// name. What a deleted namesake left behind counts; what anything else controls does not.
func Belongs(object metav1.Object, dc *v1alpha1.DigestCampaign) bool {
	if owner := metav1.GetControllerOf(object); owner != nil {
		return owner.Kind == v1alpha1.Kind && owner.Name == dc.Name && strings.HasPrefix(owner.APIVersion,
			v1alpha1.GroupVersion.Group+"/")
	}
	return object.GetLabels()[LabelManagedBy] == Manager && object.GetLabels()[LabelCampaign] == dc.Name
}

func labels(campaign, component string) map[string]string {
	all := Selector(campaign, component)
	all[LabelName], all[LabelManagedBy] = "daybreak", Manager
	return all
}

func objectMeta(dc *v1alpha1.DigestCampaign, component string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: dc.Namespace,
		Name:      Name(dc.Name, component),
		Labels:    labels(dc.Name, component),
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind, Name: dc.Name, UID: dc.UID,
			Controller: new(true),
		}},
	}
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:4])
}
