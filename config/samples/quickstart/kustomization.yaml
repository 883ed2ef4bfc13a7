# A campaign that delivers within minutes and needs no account anywhere: see docs/install.md.
# `make dist` writes it as dist/quickstart.yaml, with your image.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: daybreak-quickstart
resources:
  - namespace.yaml
  - sample.yaml
  - campaign.yaml
