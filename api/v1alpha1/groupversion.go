// Package v1alpha1 owns the DigestCampaign resource. Its markers are the only
// place where defaults and validation are written.
//
// +kubebuilder:object:generate=true
// +groupName=daybreak.email
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is the name of the one resource in this group.
const Kind = "DigestCampaign"

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "daybreak.email", Version: "v1alpha1"}

// AddToScheme registers this API's types.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, &DigestCampaign{}, &DigestCampaignList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
