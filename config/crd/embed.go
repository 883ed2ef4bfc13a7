// Package crd owns the generated CustomResourceDefinition, so that a program
// with no cluster can apply the rules that the API server would.
package crd

import _ "embed"

// DigestCampaign is the CRD, as YAML.
//
//go:embed bases/daybreak.email_digestcampaigns.yaml
var DigestCampaign string
