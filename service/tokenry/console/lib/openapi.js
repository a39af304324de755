// The server's OpenAPI document, from which forms take their options and lists of choices.

import { get } from "./api.js";

let paths = {};
let schemas = {};
let requestFields = new Set();

export async function loadOpenApi() {
  ({ paths, components: { schemas } } = await get("openapi.json"));
  const operations = Object.entries(paths)
    .filter(([route]) => !route.startsWith("/compat/"))
    .flatMap(([, item]) => [item.get, item.post].filter(Boolean));
  requestFields = new Set(operations.flatMap((each) => Object.keys(fieldsOfOperation(each))));
}

/** The JSON Schema of each query parameter and body field, by name: `fieldsOf("post /chunk")`. */
export function fieldsOf(operation) {
  const [method, route] = operation.split(" ");
  return fieldsOfOperation(paths[route][method]);
}

/** Whether any route takes a field of this name. */
export const isRequestField = (name) => requestFields.has(name);

function fieldsOfOperation({ parameters = [], requestBody }) {
  const query = parameters
    .filter((parameter) => parameter.in === "query")
    .map(({ name, schema, description }) => [name, { description, ...schema }]);
  const body = resolved(requestBody?.content["application/json"]?.schema ?? {}).properties ?? {};
  const fields = [...Object.entries(body), ...query];
  return Object.fromEntries(fields.map(([name, schema]) => [name, resolved(schema)]));
}

function resolved({ $ref, ...rest }) {
  const schema = { ...schemas[$ref?.split("/").at(-1)], ...rest };
  return schema.anyOf ? { ...schema, anyOf: schema.anyOf.map(resolved) } : schema;
}
