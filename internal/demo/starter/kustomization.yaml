# `daybreak check -f .` reads this directory as it is, and `kubectl apply -k .` deploys it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - campaign.yaml
  - secrets.yaml

configMapGenerator:
  - name: daily-template
    # Go templates, which see .User, .Items, .Data, .Date and .UnsubscribeURL.
    # `daybreak preview -f .` shows each edit at once. The text part is derived, unless you add body.txt.
    # List each one that you add, such as body.fr.html or partial.footer.html.
    files:
      - body.html

generatorOptions:
  # campaign.yaml names the ConfigMap, and kustomize would not add the hash there.
  disableNameSuffixHash: true
