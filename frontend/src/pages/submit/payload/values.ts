/** What a form holds, and the JSON text that it stands for. */

import { children, keepsDigits, RawJson } from "~/lib/json";
import { SCALARS } from "./scalars";
import {
  fixedKeys,
  isFixed,
  isGrowing,
  type Kind,
  memberOf,
  type Scalar,
  type Shape,
  type Variant,
} from "./shapes";

export type Value = {
  /** Which of its shape's variants, once the user or a payload has said. */
  variant?: number;
  text?: string;
  /** What `text` was read from. It is sent as it came, until the control is edited. */
  json?: string;
  members?: Member[];
};

export type Member = { key: string; value: Value };

// A model may require itself, so at some depth it has to be asked for.
const DEEPEST_UNASKED = 8;

/** Undefined for a model that is left out, or has yet to be chosen. */
export function variantOf(shape: Shape, value: Value): Variant | undefined {
  const { variants, required, depth } = shape;
  if (value.variant !== undefined || !isFixed(variants[0]?.kind)) {
    return variants[value.variant ?? 0];
  }
  return required && variants.length === 1 && depth < DEEPEST_UNASKED ? variants[0] : undefined;
}

export function membersOf(variant: Variant, { members = [] }: Value): Member[] {
  if (!isFixed(variant.kind)) return members;
  return fixedKeys(variant).map(
    (key) => members.find((each) => each.key === key) ?? { key, value: {} },
  );
}

/** A model's tag has only one value, which needs no choosing. */
export function textOf(shape: Shape, { choices }: Variant, value: Value): string {
  return value.text ?? (shape.required && choices.length === 1 ? choices.join() : "");
}

/** Undefined for what is left blank. */
export function write(shape: Shape, value: Value): string | undefined {
  const variant = variantOf(shape, value);
  if (!variant) return undefined;
  const { kind } = variant;
  if (kind === "null") return "null";
  if (isGrowing(kind) && !shape.required && !value.members) return undefined;
  if (isFixed(kind) || isGrowing(kind)) {
    const members = membersOf(variant, value).map(
      ({ key, value }) => [key, write(memberOf(shape, variant, key), value)] as const,
    );
    return join(kind === "list" || kind === "tuple", members);
  }
  const text = textOf(shape, variant, value);
  try {
    return value.json ?? (text ? SCALARS[kind as Scalar].write(text) : undefined);
  } catch {
    return JSON.stringify(text); // Its control refuses it, but the JSON view must not lose it.
  }
}

/** Undefined if the form cannot hold the JSON just as it is. */
export function read(shape: Shape, json: string): Value | undefined {
  for (const [index, variant] of shape.variants.entries()) {
    const value = readAs(shape, variant, json);
    if (value) return { ...value, variant: index };
  }
}

function readAs(shape: Shape, variant: Variant, json: string): Value | undefined {
  const { kind, choices } = variant;
  if (kind === "null") return json === "null" ? {} : undefined;
  if (!isFixed(kind) && !isGrowing(kind)) {
    const text = SCALARS[kind as Scalar].read(json);
    if (text === undefined || (kind === "choice" && !choices.includes(json))) return undefined;
    return kind === "decimal" ? { text } : { text, json };
  }
  if (!json.startsWith(kind === "list" || kind === "tuple" ? "[" : "{")) return undefined;
  const members: Member[] = [];
  for (const [key, inner] of children(json)) {
    const hasField = isGrowing(kind) || fixedKeys(variant).includes(key);
    const value = hasField && read(memberOf(shape, variant, key), inner);
    if (!value) return undefined;
    members.push({ key, value });
  }
  return { members };
}

/** As a JSON number, 19.90 would reach a Decimal as 19.9. */
export const quoteDecimals = (shapes: Shape[], json: string) =>
  mapNumbers(shapes, json, (number, kinds) =>
    kinds.includes("decimal") && !kinds.includes("number") ? `"${number}"` : number,
  );

/** Where the schema asks for neither a float nor a Decimal, nobody knows if the digits matter. */
export const checkDigits = (shapes: Shape[], json: string) =>
  mapNumbers(shapes, json, (untyped, kinds) =>
    kinds.includes("decimal") || kinds.includes("number")
      ? untyped
      : keepsDigits(new RawJson(untyped)).text,
  );

/** `change` also gets each list or object that the schema says nothing of, with no kinds. */
function mapNumbers(
  shapes: Shape[],
  json: string,
  change: (json: string, kinds: Kind[]) => string,
): string {
  const variants = shapes.flatMap((shape) => shape.variants.map((each) => [shape, each] as const));
  const kinds = variants.map(([, { kind }]) => kind);
  if (/^[-\d]/.test(json)) return change(json, kinds);
  if (!/^[[{]/.test(json)) return json;
  if (!kinds.some((kind) => isFixed(kind) || isGrowing(kind))) return change(json, []);
  const members = [...children(json)].map(([key, inner]) => {
    const inside = variants.map(([shape, variant]) => memberOf(shape, variant, key));
    return [key, mapNumbers(inside, inner, change)] as const;
  });
  return join(json.startsWith("["), members);
}

function join(isArray: boolean, members: (readonly [key: string, json?: string])[]): string {
  if (isArray) return `[${members.map(([, json]) => json ?? "null").join(",")}]`;
  const given = members.filter(([, json]) => json !== undefined);
  return `{${given.map(([key, json]) => `${JSON.stringify(key)}:${json}`).join(",")}}`;
}
