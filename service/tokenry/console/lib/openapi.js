// The server's OpenAPI document, from which forms take their options and lists of choices.

import { get } from "./api.js";

let paths = {};
let schemas = {};

export async function loadOpenApi() {
  ({ paths, components: { schemas } } = await get("openapi.json"));
}

/** The JSON Schema of each query parameter and body field, by name: `fieldsOf("post /chunk")`. */
export function fieldsOf(operation) {
  const [method, route] = operation.split(" ");
  const { parameters = [], requestBody } = paths[route][method];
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
