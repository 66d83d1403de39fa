import { expect, test } from "vitest";
import { fieldsOf, toPayload, toValues } from "./fields";

const fields = fieldsOf({
  properties: {
    n: { type: "integer" },
    note: {
      anyOf: [
        { anyOf: [{ type: "string" }, { type: "null" }], description: "Why" },
        { type: "null" },
      ],
    },
    size: { $ref: "#/$defs/Size", default: "small" },
    fast: { type: "boolean", default: false },
    tree: { $ref: "#/$defs/Tree" },
  },
  required: ["n"],
  $defs: { Size: { type: "string", enum: ["small", "large"] }, Tree: { $ref: "#/$defs/Tree" } },
});

test("each property gets the control that suits it", () => {
  expect(fields.map(({ kind }) => kind)).toEqual(["number", "text", "choice", "choice", "json"]);
  expect(fields[1]).toMatchObject({ description: "Why", required: false });
  expect(fields[3]).toMatchObject({ choices: ["true", "false"], fallback: "false" });
});

test("a payload survives the form to its last digit", () => {
  const payload = '{"n":12345678901234567890123,"note":" a \\"b\\"\\n","size":"large"}';
  expect(toPayload(fields, toValues(fields, payload) ?? new Map())).toBe(payload);
});

test.each(['{"other":1}', '{"note":null}', '{"note":""}', '{"size":"huge"}'])(
  "%s does not fit the form",
  (payload) => {
    expect(toValues(fields, payload)).toBeNull();
  },
);

test("a number field refuses other text by name", () => {
  expect(() => toPayload(fields, new Map([["n", "1,000"]]))).toThrow("n must be a number");
});
