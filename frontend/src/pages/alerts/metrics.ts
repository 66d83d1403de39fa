import type { Alert } from "~/api/types";
import { count, duration, percent } from "~/lib/format";

type Metric = {
  label: string;
  /** What a rule can be narrowed to. */
  scope?: "queue" | "task";
  /** `scale` turns the API's threshold into the `unit` that people type. */
  threshold?: { unit: string; scale: number };
  format: (value: number) => string;
};

export const METRICS: Record<Alert["metric"], Metric> = {
  oldest_wait: {
    label: "Oldest wait",
    scope: "queue",
    threshold: { unit: "seconds", scale: 1 },
    format: duration,
  },
  p95_run_time: {
    label: "95th percentile of run time",
    scope: "task",
    threshold: { unit: "seconds", scale: 1 },
    format: duration,
  },
  failure_rate: {
    label: "Failure rate",
    scope: "task",
    threshold: { unit: "percent", scale: 100 },
    format: percent,
  },
  dlq_size: { label: "Dead letters", threshold: { unit: "tasks", scale: 1 }, format: count },
  no_worker: { label: "No worker for a queue", scope: "queue", format: count },
};

export function describeRule({ metric, threshold, queue, task, window, hold }: Alert): string {
  const { label, format } = METRICS[metric];
  const parts = [
    label,
    (queue ?? task) && `(${queue ?? task})`,
    threshold !== null && `above ${format(threshold)}`,
    window && `over the last ${duration(window)}`,
    hold && `for ${duration(hold)}`,
  ];
  return parts.filter(Boolean).join(" ");
}
