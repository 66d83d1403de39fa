apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: worker}
      # TASKFLOW_GRACE_SECONDS, and time to hand back what has not finished.
      terminationGracePeriodSeconds: 35
      containers:
        - name: taskflow
          args: [taskflow, worker, --probe-port, "8001", --max-memory, "600"]
          ports:
            - {name: probe, containerPort: 8001}
          startupProbe:
            httpGet: {path: /health/live, port: probe}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /health/live, port: probe}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /health, port: probe}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 192Mi}
            # Above --max-memory, since a new pool process starts before the old one ends.
            limits: {memory: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: worker
spec:
  maxUnavailable: 25%
  # A Redis outage makes pods unready, and must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
