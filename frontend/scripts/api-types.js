// Writes src/api/schema.d.ts from the API's OpenAPI document. With --check, fails if it is stale.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import openapiTS, { astToString } from "openapi-typescript";

const root = fileURLToPath(new URL("../..", import.meta.url));
const target = new URL("../src/api/schema.d.ts", import.meta.url);
const dump = "import json; from taskflow.api.main import app; print(json.dumps(app.openapi()))";

const document = execFileSync(`${root}.venv/bin/python`, ["-c", dump], { cwd: root });
const ast = await openapiTS(document, { defaultNonNullable: false, alphabetize: true });
// Without the comments, rewording a docstring does not make the types stale.
const types = astToString(ast, { formatOptions: { removeComments: true } });
const text = `// Generated from the API by \`npm run types\`. Do not edit.\n\n${types}`;

if (!process.argv.includes("--check")) {
  writeFileSync(target, text);
} else if (readFileSync(target, "utf8") !== text) {
  console.error("The API has changed: run `npm run types` in frontend/.");
  process.exit(1);
}
