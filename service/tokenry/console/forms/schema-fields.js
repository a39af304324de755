// Fields for a route's options, made from their JSON Schemas. An option that the server gains is
// offered with no change here.

import { quoted } from "../lib/format.js";
import { html } from "../lib/html.js";
import { labelOf } from "../lib/labels.js";
import { withCode } from "../widgets/feedback.js";
import { Check, CheckList, DecimalField, Field, NumberField, Select, TextArea } from "./fields.js";
import { faultAt, reader } from "./reading.js";

const YES_OR_NO = [
  ["", "Default"],
  ["true", "Yes"],
  ["false", "No"],
];

/** For each kind of option, its control and how its value is read. */
const KINDS = {
  string: { Control: Field, read: (values, name) => reader(values).text(name) },
  choice: { Control: Select, read: (values, name) => values[name] || undefined },
  choices: {
    Control: CheckList,
    read: (values, name) => (values[name]?.length ? values[name] : undefined),
  },
  boolean: { Control: Check, read: (values, name) => values[name] === "true" || undefined },
  // For a flag whose default is not always false.
  yesOrNo: {
    Control: (field) => html`<${Select} options=${YES_OR_NO} ...${field} />`,
    read: (values, name) => (values[name] ? values[name] === "true" : undefined),
  },
  integer: {
    Control: NumberField,
    read: (values, name, { minimum }) => reader(values).integer(name, { least: minimum }),
  },
  number: {
    Control: DecimalField,
    read: (values, name) => (values[name]?.trim() ? +reader(values).decimal(name) : undefined),
  },
  percent: {
    Control: (field) => html`<${DecimalField} label="${labelOf(field.name)}, %" ...${field} />`,
    read: (values, name) => reader(values).percent(name),
  },
  // These keep the spaces at their ends.
  verbatim: { Control: Field, read: (values, name) => values[name] || undefined },
  text: {
    Control: (field) => html`<${TextArea} rows="2" ...${field} />`,
    read: (values, name) => (values[name]?.trim() ? values[name] : undefined),
  },
  array: {
    Control: (field) => html`<${TextArea} rows="2" placeholder="One on each line" ...${field} />`,
    read: (values, name) => values[name]?.match(/.*\S.*/g) ?? undefined,
  },
};

function kindOf({ kind, enum: choices, items, type }) {
  const ofList = (choices && "choice") || (items?.enum && "choices");
  return KINDS[kind ?? ofList ?? [type].flat()[0]] ?? KINDS.string;
}

/**
 * The options of `schemas` but for `except`, as `[name, schema]`. `custom` adds to any schema: a
 * `kind` of those above, `labels` for its choices, or `field` for its control's attributes.
 */
export function optionsOf(schemas, { except = [], custom = {} }) {
  // A description marks another option as `its_name`, which the form shows under its label.
  const marked = (name) => Object.hasOwn(schemas, name) && quoted(labelOf(name));
  return Object.entries(schemas)
    .filter(([name]) => !except.includes(name))
    .flatMap(flattened)
    .map(([name, schema]) => [name, { ...schema, ...custom[name] }])
    .map(([name, { description, ...schema }]) => [
      name,
      { ...schema, hint: description && withCode(description, marked) },
    ]);
}

/** An option that may be an object becomes one option for each property: `digit_groups/size`. */
function flattened([name, { anyOf, description, ...schema }]) {
  const [[firstName, first], ...others] = (anyOf ?? [schema]).flatMap((form) =>
    form.properties
      ? Object.entries(form.properties).map(([part, inner]) => [`${name}/${part}`, inner])
      : [[name, form]],
  );
  return [[firstName, { description, ...first }], ...others];
}

export const SchemaFields = ({ options }) =>
  options.map(([name, schema]) => {
    const { hint, labels = {}, field } = schema;
    const choices = schema.enum ? ["", ...schema.enum] : schema.items?.enum;
    const { Control } = kindOf(schema);
    return html`
      <${Control} key=${name} name=${name} hint=${hint}
        ...${choices && { options: choices.map((c) => [c, labels[c] ?? (c || "Default")]) }}
        ...${field} />
    `;
  });

/** The options that were set, as a request has them. */
export function readOptions(options, values) {
  const request = {};
  for (const [name, schema] of options) {
    const value = kindOf(schema).read(values, name, schema);
    if (value === undefined) continue;
    const [outer, part] = name.split("/");
    if (part && typeof request[outer] === "string") {
      throw faultAt(name, `Set either this or “${labelOf(outer)}”, not both.`);
    }
    request[outer] = part ? { ...request[outer], [part]: value } : value;
  }
  return request;
}
