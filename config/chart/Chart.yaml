# `make dist` sets the versions and copies the manifests of config/ into files/.
apiVersion: v2
name: daybreak
description: Gets every reader a personal digest email by a chosen hour of their own day.
type: application
version: 0.0.0-dev
appVersion: 0.0.0-dev
kubeVersion: ">=1.30.0-0"
