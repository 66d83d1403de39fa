import { signal, useSignal } from "~/lib/signal";
import { StatusIcon } from "./Status";

type Toast = { id: number; message: string; tone: "completed" | "failed" };

const shown = signal<Toast[]>([]);
let lastId = 0;

export function toast(message: string, tone: Toast["tone"] = "completed") {
  const id = ++lastId;
  shown.set([...shown.get().slice(-2), { id, message, tone }]);
  const dismiss = () => shown.set(shown.get().filter((each) => each.id !== id));
  setTimeout(dismiss, tone === "failed" ? 10_000 : 4000);
}

export function Toasts() {
  return (
    <div
      role="status"
      className="pointer-events-none fixed inset-x-4 bottom-4 z-50 flex flex-col items-end gap-2"
    >
      {useSignal(shown).map(({ id, message, tone }) => (
        <div
          key={id}
          className="flex max-w-md gap-2 rounded-lg border border-edge bg-surface px-3.5 py-2.5 wrap-anywhere shadow-float"
        >
          <StatusIcon status={tone} className="mt-0.5" />
          {message}
        </div>
      ))}
    </div>
  );
}
