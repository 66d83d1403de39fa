import clsx from "clsx";
import { Ban, CircleCheck, CircleDot, CircleX, Clock, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { STATUSES, type Status } from "~/api/types";
import { count, sentence, sum } from "~/lib/format";

/** Every colour in the dashboard is the colour of a state. */
export const TONES: Record<Status, { text: string; tint: string; mark: string; icon: LucideIcon }> =
  {
    pending: {
      text: "text-pending",
      tint: "bg-pending-mark/12",
      mark: "bg-pending-mark",
      icon: Clock,
    },
    running: {
      text: "text-running",
      tint: "bg-running-mark/10",
      mark: "bg-running-mark",
      icon: CircleDot,
    },
    completed: {
      text: "text-completed",
      tint: "bg-completed-mark/12",
      mark: "bg-completed-mark",
      icon: CircleCheck,
    },
    failed: {
      text: "text-failed",
      tint: "bg-failed-mark/10",
      mark: "bg-failed-mark",
      icon: CircleX,
    },
    cancelled: {
      text: "text-soft",
      tint: "bg-cancelled-mark/22",
      mark: "bg-cancelled-mark",
      icon: Ban,
    },
  };

export function Badge({ tone = "cancelled", children }: { tone?: Status; children: ReactNode }) {
  return (
    <span
      className={clsx(
        "inline-flex h-5.5 shrink-0 items-center gap-1 rounded-md px-1.5 font-sans text-xs font-medium whitespace-nowrap",
        TONES[tone].text,
        TONES[tone].tint,
      )}
    >
      {children}
    </span>
  );
}

export function StatusIcon({ status, className }: { status: Status; className?: string }) {
  const { icon: Icon, text } = TONES[status];
  return <Icon className={clsx(text, className)} />;
}

export function StatusBadge({ status }: { status: Status }) {
  return (
    <Badge tone={status}>
      <StatusIcon status={status} className="size-3.5" />
      {sentence(status)}
    </Badge>
  );
}

export type Counts = Partial<Record<Status, number>>;

export function describeCounts(counts: Counts): string {
  const present = STATUSES.filter((status) => counts[status]);
  return present.map((status) => `${count(counts[status] ?? 0)} ${status}`).join(", ");
}

const BAR_ORDER = ["completed", "failed", "cancelled", "running", "pending"] as const;

/** How a set of tasks divides among the states. */
export function StatusBar({ counts }: { counts: Counts }) {
  const total = sum(Object.values(counts));
  return (
    <span
      role="img"
      aria-label={describeCounts(counts)}
      className="flex h-1.5 w-full gap-px overflow-clip rounded-full"
    >
      {BAR_ORDER.filter((status) => counts[status]).map((status) => (
        <span
          key={status}
          className={clsx("min-w-1", TONES[status].mark)}
          style={{ width: `${(100 * (counts[status] ?? 0)) / total}%` }}
        />
      ))}
    </span>
  );
}

/** A share from 0 to 1. It is decoration: the figure stands beside it. */
export function Meter({ share, tone = "running" }: { share: number; tone?: Status }) {
  return (
    <span className="block h-1.5 w-full overflow-clip rounded-full bg-line">
      <span
        className={clsx("block h-full rounded-full transition-[width]", TONES[tone].mark)}
        style={{ width: `${Math.min(share, 1) * 100}%` }}
      />
    </span>
  );
}
