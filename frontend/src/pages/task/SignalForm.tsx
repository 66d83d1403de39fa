import { Send } from "lucide-react";
import { api, ok } from "~/api/client";
import { useRole } from "~/api/session";
import type { Step } from "~/api/types";
import { useAction } from "~/api/useAction";
import { keepsDigits, rawJson } from "~/lib/json";
import { Button } from "~/ui/Button";
import { Card } from "~/ui/Card";
import { TextArea, textOf } from "~/ui/Field";
import { Form } from "~/ui/Form";
import { Notice } from "~/ui/States";
import { Ago } from "~/ui/Time";

export function SignalForm({ taskId, wait }: { taskId: string; wait: Step }) {
  const send = useAction(async (form: FormData) => {
    await ok(
      api.POST("/tasks/{task_id}/signals/{name}", {
        params: { path: { task_id: taskId, name: wait.label } },
        body: rawJson(textOf(form, "value") ?? "null", "The value"),
      }),
    );
    return `Sent ${wait.label}.`;
  });
  if (!useRole("producer")) return null;
  const deadline = wait.until && (
    <span>
      Times out <Ago time={wait.until} />
    </span>
  );
  return (
    <Card title={`Send ${wait.label}`} aside={deadline}>
      <Form
        action={send}
        className="p-4"
        buttons={
          <Button type="submit" look="primary" icon={Send} busy={send.isPending}>
            Send the signal
          </Button>
        }
      >
        {wait.note && <Notice tone="pending">The task {wait.note}</Notice>}
        <TextArea
          code
          label="Value"
          name="value"
          rows={3}
          hint="Any JSON. Left empty, it is null."
          check={(text) => keepsDigits(rawJson(text.trim() || "null", "The value"))}
        />
      </Form>
    </Card>
  );
}
