apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: worker
spec:
  scaleTargetRef:
    name: worker
  # Not zero, since workers publish the catalogue and the schedules that code declares.
  minReplicaCount: 1
  maxReplicaCount: 20
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring.svc:9090
        # Tasks that run, and those ready in a queue that is not paused. Every API replica reports
        # the same figures, hence `max`.
        query: |
          max(taskflow_worker_slots_busy{tenant="default"}) + (
            sum(
              max by (queue, priority) (taskflow_queue_depth{tenant="default"})
              unless on (queue) taskflow_queue_paused{tenant="default"} == 1
            ) or vector(0)
          )
        # Tasks for each pod: twice its slots.
        threshold: "8"
        # With no figures, keep the pods that there are.
        ignoreNullValues: "false"
