/** Turns a payload's JSON Schema into form fields, and what is typed in them into a payload. */

import { children, indent, rawJson } from "~/lib/json";

export type Schema = {
  type?: string | string[];
  description?: string;
  format?: string;
  default?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  $ref?: string;
  $defs?: Record<string, Schema>;
  properties?: Record<string, Schema>;
  required?: string[];
};

export type Field = {
  name: string;
  /** What is typed in a `text` field is a string. In all others it is JSON. */
  kind: "text" | "number" | "choice" | "json";
  type: string;
  required: boolean;
  description?: string;
  /** The default, as it would be typed. */
  fallback?: string;
  choices: string[];
};

/** What is typed in each field, by name. */
export type Values = ReadonlyMap<string, string>;

export function fieldsOf(payload: Schema): Field[] {
  return Object.entries(payload.properties ?? {}).map(([name, property]) => {
    const schema = simplify(property, payload);
    const choices = schema.type === "boolean" ? [true, false] : (schema.enum ?? []);
    const kind = choices.length > 0 ? "choice" : (KINDS[String(schema.type)] ?? "json");
    return {
      name,
      kind,
      type:
        schema.format ??
        (kind === "json" ? `JSON ${schema.type ?? ""}`.trim() : String(schema.type ?? "")),
      required: payload.required?.includes(name) ?? false,
      description: schema.description,
      fallback: schema.default == null ? undefined : asTyped(kind, JSON.stringify(schema.default)),
      choices: choices.map((choice) => JSON.stringify(choice)),
    };
  });
}

const KINDS: Record<string, Field["kind"]> = {
  string: "text",
  integer: "number",
  number: "number",
};

/** Looks through references and "or null", which a blank field stands for. */
function simplify({ $ref, anyOf, ...own }: Schema, root: Schema): Schema {
  const options = $ref
    ? [root.$defs?.[$ref.split("/").at(-1) ?? ""] ?? {}]
    : anyOf?.filter(({ type }) => type !== "null");
  // A definition's own references are not followed, as they may lead back to it.
  return options?.length === 1 && options[0]
    ? { ...simplify(options[0], $ref ? {} : root), ...own }
    : own;
}

function asTyped(kind: Field["kind"], json: string): string {
  if (kind === "text") return json.startsWith('"') ? JSON.parse(json) : json;
  return kind === "json" ? indent(json) : json;
}

/** JSON text. Blank fields are left out. */
export function toPayload(fields: Field[], values: Values): string {
  const members = fields.flatMap(({ name, kind }) => {
    const typed = values.get(name) ?? "";
    if (!(kind === "text" ? typed : typed.trim())) return [];
    if (kind === "number" && !/^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i.test(typed.trim())) {
      throw new Error(`${name} must be a number, such as 30 or 0.5.`);
    }
    return `${JSON.stringify(name)}:${kind === "text" ? JSON.stringify(typed) : rawJson(typed, name).text}`;
  });
  return `{${members.join(",")}}`;
}

/** Null if the fields cannot hold the payload just as it is. */
export function toValues(fields: Field[], payload: string): Values | null {
  const values = new Map<string, string>();
  for (const [name, json] of children(payload)) {
    const field = fields.find((each) => each.name === name);
    const fits =
      field &&
      {
        text: /^"[^"]/.test(json),
        number: /^[-\d]/.test(json),
        choice: field.choices.includes(json),
        json: true,
      }[field.kind];
    if (!fits) return null;
    values.set(name, asTyped(field.kind, json));
  }
  return values;
}
