package owned

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
)

const (
	// ConfigKey holds the encoded configuration in its ConfigMap.
	ConfigKey = "campaign.json"
	// AnnotationRevision orders a campaign's configurations: the highest is in
	// force. Creation times cannot, since an edit may be undone.
	AnnotationRevision = "daybreak.email/revision"
)

// ConfigName returns the name of the ConfigMap that holds a configuration.
func ConfigName(cfg *campaign.Config) string {
	return Name(cfg.Name, ComponentConfig) + "-" + cfg.Hash()
}

// Config returns the immutable ConfigMap that workers read.
func Config(dc *v1alpha1.DigestCampaign, cfg *campaign.Config, revision int) *corev1.ConfigMap {
	meta := objectMeta(dc, ComponentConfig)
	meta.Name = ConfigName(cfg)
	meta.Annotations = map[string]string{AnnotationRevision: strconv.Itoa(revision)}
	return &corev1.ConfigMap{
		ObjectMeta: meta, Immutable: new(true), Data: map[string]string{ConfigKey: string(cfg.Encode())},
	}
}

// Revision returns the revision of a stored configuration, or 0 if it has none.
func Revision(stored metav1.Object) int {
	revision, _ := strconv.Atoi(stored.GetAnnotations()[AnnotationRevision])
	return revision
}
