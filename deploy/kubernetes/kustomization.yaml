apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - statefulset.yaml
  - service.yaml
  - servicemonitor.yaml # needs the Prometheus Operator

# The generated name changes with the file, so that an edit restarts the pods. To have them reload their rules
# instead, add `options: {disableNameSuffixHash: true}`; other settings then need `kubectl rollout restart`.
configMapGenerator:
  - name: logsim
    files: [logsim.yaml]
