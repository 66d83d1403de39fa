# The base, with workers scaled by KEDA on the backlog that Prometheus sees.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: taskflow

resources:
  - ../base
  - worker.yaml

patches:
  # Otherwise each apply would undo KEDA's choice.
  - target: {kind: Deployment, name: worker}
    patch: '[{"op": "remove", "path": "/spec/replicas"}]'
