/**
 * A payload, as a form made from its task's schema or as JSON. Libraries that make such forms hold
 * numbers as doubles, which round big integers, so this one holds text throughout.
 */

import { useState } from "react";
import { indent, RawJson, rawJson, tokens } from "~/lib/json";
import { TextArea } from "~/ui/Field";
import { Segments } from "~/ui/Filters";
import { ErrorNotice } from "~/ui/States";
import { type Schema, shapeOf } from "./shapes";
import { Members } from "./ValueField";
import { checkDigits, quoteDecimals, read, type Value, variantOf, write } from "./values";

// A larger payload would make more controls than anyone can go through.
const MOST_TOKENS = 2000;

type Props = {
  /** The payload's path in the request. Read it with `payloadOf`. */
  name: string;
  /** Without one, the payload is JSON. */
  schema?: Schema;
  initial: string;
  startAs?: View;
  hint?: string;
};

type View = "form" | "json";
type Typed = { schema?: Schema; wanted: View; content: Value | string; refusal?: Error };

export const payloadOf = (form: FormData, name: string) =>
  new RawJson(String(form.get(`${name}:json`)));

export function PayloadEditor({ name, schema, initial, startAs = "form", hint }: Props) {
  const [typed, setTyped] = useState(() => show(initial, schema, startAs));
  if (typed.schema !== schema) setTyped(show(jsonOf(typed), schema, typed.wanted));
  const { content } = typed;
  const edit = (next: Value | string) => setTyped({ ...typed, content: next, refusal: undefined });
  const shape = shapeOf(typed.schema ?? {});
  const variant = typeof content !== "string" && variantOf(shape, content);

  function switchTo(wanted: View) {
    const next = show(jsonOf(typed), schema, wanted);
    if (wanted === "json" || typeof next.content !== "string") return setTyped(next);
    const cause = isJson(jsonOf(typed)) ? "holds what the form has no field for" : "is not JSON";
    setTyped({ ...typed, refusal: new Error(`This payload ${cause}.`) });
  }

  return (
    <div className="flex flex-col gap-4">
      <div className="flex min-h-8 items-center justify-between">
        <h3 className="font-semibold">Payload</h3>
        {schema && (
          <Segments
            label="Edit as"
            value={variant ? "form" : "json"}
            choices={[
              ["form", "Form"],
              ["json", "JSON"],
            ]}
            onChange={switchTo}
          />
        )}
      </div>
      {typeof content === "string" ? (
        <TextArea
          code
          label="Payload as JSON"
          name={name}
          required
          rows={Math.max(4, Math.min(content.split("\n").length, 14))}
          check={(text) => checkDigits([shape], rawJson(text, "The payload").text)}
          value={content}
          onChange={(event) => edit(event.target.value)}
        />
      ) : (
        variant && (
          <Members
            label="the payload"
            {...{ name, shape, variant }}
            value={content}
            onChange={edit}
          />
        )
      )}
      {variant && variant.kind === "model" && !Object.keys(variant.schema.properties ?? {})[0] && (
        <p className="text-muted">This task takes no arguments.</p>
      )}
      {hint && <p className="-mt-2 text-xs text-muted">{hint}</p>}
      <ErrorNotice error={typed.refusal ?? null} />
      <input type="hidden" name={`${name}:json`} value={jsonOf(typed)} />
    </div>
  );
}

function show(json: string, schema: Schema | undefined, wanted: View): Typed {
  if (!isJson(json)) return { schema, wanted, content: json };
  const shape = shapeOf(schema ?? {});
  const mayBeForm = wanted === "form" && [...tokens(json)].length <= MOST_TOKENS;
  const value = mayBeForm ? read(shape, json) : undefined;
  const isForm = value?.members && shape.variants.length === 1;
  return { schema, wanted, content: isForm ? value : indent(json) };
}

function jsonOf({ schema, content }: Typed): string {
  const shape = shapeOf(schema ?? {});
  if (typeof content !== "string") return write(shape, content) ?? "{}";
  return isJson(content) ? quoteDecimals([shape], content.trim()) : content;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
