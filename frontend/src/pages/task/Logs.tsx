import { useQuery } from "@tanstack/react-query";
import { api, ok } from "~/api/client";
import { type ExactTask, taskPath } from "~/api/queries";
import { clock, plural } from "~/lib/format";
import { Card } from "~/ui/Card";
import { CodeBlock } from "~/ui/Code";
import { Loaded } from "~/ui/States";

const LEVEL_COLOURS: Record<string, string> = {
  WARNING: "text-pending",
  ERROR: "text-failed",
  CRITICAL: "text-failed",
};

export function Logs({ task }: { task: ExactTask }) {
  const id = task.task_id;
  const query = useQuery({
    queryKey: ["logs", id],
    queryFn: async () => (await ok(api.GET("/tasks/{task_id}/logs", taskPath(id)))).items,
    meta: { pace: task.finished_at ? 3 : 1 },
  });
  return (
    <Card title="Logs" aside={query.data?.length ? plural(query.data.length, "line") : null}>
      <Loaded query={query}>
        {(lines) =>
          lines.length === 0 ? (
            <p className="p-4 text-muted">
              Nothing logged. What the handler sends to <code className="text-xs">logging</code>{" "}
              appears here.
            </p>
          ) : (
            // A reversed column stays scrolled to its end as lines arrive.
            <CodeBlock className="flex flex-col-reverse">
              <span className="grid grid-cols-[auto_auto_auto_minmax(0,1fr)] gap-x-3">
                {lines.map(({ at, attempt, level, logger, message }, index) => (
                  // biome-ignore lint/suspicious/noArrayIndexKey: lines have no id and no state
                  <span key={index} className="contents">
                    <span className="whitespace-nowrap text-muted">{clock(at)}</span>
                    <span title={`Attempt ${attempt}`} className="whitespace-nowrap text-muted">
                      #{attempt}
                    </span>
                    <span
                      title={logger}
                      className={LEVEL_COLOURS[level.toUpperCase()] ?? "text-muted"}
                    >
                      {level}
                    </span>
                    <span>{message}</span>
                  </span>
                ))}
              </span>
            </CodeBlock>
          )
        }
      </Loaded>
    </Card>
  );
}
