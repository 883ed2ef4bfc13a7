package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// NATS picks the broker that holds the queues and the ledger.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.external) && has(self.managed))",message="set external or managed, not both"
type NATS struct {
	// A NATS 2.12 or later, with JetStream, that you run.
	// +optional
	External *ExternalNATS `json:"external,omitempty"`

	// Settings for the one server that the operator runs.
	// +optional
	Managed *ManagedNATS `json:"managed,omitempty"`
}

// ExternalNATS is a broker that you run.
type ExternalNATS struct {
	// The servers' URLs, separated by commas, without credentials.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^(nats|tls)://`
	// +kubebuilder:validation:XValidation:rule="!self.contains('@')",message="put credentials in credentialsSecretRef, not in the URL"
	URL string `json:"url"`

	// A Secret with username and password, or token, or creds; and ca.crt, tls.crt and tls.key for TLS.
	// +optional
	CredentialsSecretRef *LocalRef `json:"credentialsSecretRef,omitempty"`

	// Copies of each stream. Use 3 on a cluster.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=5
	// +optional
	StreamReplicas int32 `json:"streamReplicas,omitempty"`
}

// ManagedNATS is the server that the operator runs.
type ManagedNATS struct {
	// The size of its volume, which outlives the campaign.
	// +kubebuilder:default="10Gi"
	// +optional
	Storage *resource.Quantity `json:"storage,omitempty"`

	// The class of its volume. Omit it for the cluster's default.
	// +optional
	StorageClassName *string `json:"storageClassName,omitempty"`
}

// Workers configures the Pods of each role.
type Workers struct {
	// The role that counts and selects readers.
	// +optional
	Shard Worker `json:"shard,omitzero"`

	// The role that asks the recommender.
	// +optional
	Generate Worker `json:"generate,omitzero"`

	// The role that renders mail and hands it to the provider.
	// +optional
	Send Worker `json:"send,omitzero"`

	// The role that takes unsubscribes and provider events, and writes back.
	// +optional
	Feedback Worker `json:"feedback,omitzero"`
}

// Worker configures one role's Pods.
type Worker struct {
	// The number of Pods. Omit it to start with one and leave the number to an HPA or KEDA.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// Requests and limits of the worker's container.
	// +optional
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`
}
