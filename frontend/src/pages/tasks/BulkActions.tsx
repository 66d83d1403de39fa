import { Ban, type LucideIcon, RotateCcw, Trash2, X } from "lucide-react";
import { api, ok } from "~/api/client";
import type { Status, TaskSummary } from "~/api/types";
import { count, plural, sentence } from "~/lib/format";
import { DialogButton } from "~/ui/ActionButton";
import { Button } from "~/ui/Button";
import { toast } from "~/ui/Toasts";

type Action = {
  action: "retry" | "cancel" | "delete";
  past: string;
  icon: LucideIcon;
  suits: Status[];
  effect: string;
};

const ACTIONS: Action[] = [
  {
    action: "retry",
    past: "Retried",
    icon: RotateCcw,
    suits: ["failed"],
    effect: "Each is queued again with its id, its history and fresh retries.",
  },
  {
    action: "cancel",
    past: "Cancelled",
    icon: Ban,
    suits: ["pending", "running"],
    effect: "Running tasks are told to stop. Tasks that depend on them are cancelled too.",
  },
  {
    action: "delete",
    past: "Deleted",
    icon: Trash2,
    suits: ["pending", "completed", "failed", "cancelled"],
    effect: "Their payloads, results and logs are gone for good.",
  },
];

export function BulkActions({ tasks, onDone }: { tasks: TaskSummary[]; onDone: () => void }) {
  async function run({ action, past }: Action, task_ids: string[]) {
    const { succeeded, refused } = await ok(
      api.POST("/tasks/bulk", { body: { action, task_ids } }),
    );
    onDone();
    if (refused[0])
      toast(`${plural(refused.length, "task")} refused: ${refused[0].detail}`, "failed");
    return succeeded.length ? `${past} ${plural(succeeded.length, "task")}.` : undefined;
  }

  return (
    <section
      aria-label="Selected tasks"
      className="sticky bottom-4 z-10 mx-auto flex flex-wrap items-center justify-center gap-2 rounded-xl border border-edge bg-surface p-2 shadow-float"
    >
      <span className="px-2 font-medium tabular-nums">{count(tasks.length)} selected</span>
      {ACTIONS.map((each) => {
        const ids = tasks
          .filter(({ status }) => each.suits.includes(status))
          .map(({ task_id }) => task_id);
        if (ids.length === 0) return null;
        const verb = `${sentence(each.action)} ${plural(ids.length, "task")}`;
        const dialog = {
          title: `${verb}?`,
          verb,
          danger: each.action !== "retry",
          run: () => run(each, ids),
          children: <p className="text-soft">{each.effect}</p>,
        };
        return (
          <DialogButton key={each.action} icon={each.icon} dialog={dialog}>
            {sentence(each.action)} {count(ids.length)}
          </DialogButton>
        );
      })}
      <Button look="quiet" icon={X} label="Clear the selection" onClick={onDone} />
    </section>
  );
}
