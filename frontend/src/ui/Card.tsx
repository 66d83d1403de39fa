import clsx from "clsx";
import { type ReactNode, useId } from "react";

type Props = { title?: string; aside?: ReactNode; className?: string; children: ReactNode };

export function Card({ title, aside, className, children }: Props) {
  const id = useId();
  return (
    <section
      aria-labelledby={title && id}
      className={clsx("min-w-0 overflow-clip rounded-lg border bg-surface shadow-card", className)}
    >
      {title && (
        <header className="flex min-h-11 flex-wrap items-center justify-between gap-x-4 border-b px-4 py-1">
          <h2 id={id} className="font-semibold">
            {title}
          </h2>
          <div className="flex items-center gap-2 text-xs text-muted">{aside}</div>
        </header>
      )}
      {children}
    </section>
  );
}

/** Labelled values. Those that are null are left out. */
export function Facts({ facts }: { facts: [label: string, value: ReactNode][] }) {
  return (
    <dl className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-6 gap-y-2 p-4">
      {facts
        .filter(([, value]) => value != null && value !== false)
        .map(([label, value]) => (
          <div key={label} className="contents">
            <dt className="max-w-36 wrap-anywhere text-muted">{label}</dt>
            <dd className="text-right wrap-anywhere">{value}</dd>
          </div>
        ))}
    </dl>
  );
}
