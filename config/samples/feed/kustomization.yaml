# `daybreak check -f .` reads this directory as it is, and `kubectl apply -k .` deploys it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - campaign.yaml
  - secrets.yaml
configMapGenerator:
  - name: feed-template
    files:
      - body.html
generatorOptions:
  disableNameSuffixHash: true # campaign.yaml names the ConfigMap, and kustomize would not add the hash there.
