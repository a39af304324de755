// The form that adds one of the registry's models, or changes one.

import { DecimalField, Field, NumberField, Select } from "../../forms/fields.js";
import { Form, useDraft } from "../../forms/form.js";
import { reader } from "../../forms/reading.js";
import { getAll, path, put } from "../../lib/api.js";
import { html } from "../../lib/html.js";
import { registryChanged } from "../../lib/requests.js";
import { confirm } from "../../widgets/confirm.js";
import { ListButton } from "../../widgets/controls.js";
import { Note } from "../../widgets/feedback.js";
import { Card } from "../../widgets/layout.js";
import { useEveryVersion } from "../../widgets/vocabularies.js";
import { ModelLink, namesOf } from "../parts.js";

export const RATES = {
  input_per_million: "Input",
  output_per_million: "Output",
  cached_per_million: "Cached",
  cache_write_per_million: "Cache write",
};

/** Moves the point, where multiplying would turn 0.07 into 7.000000000000001. */
export const asPercentage = (fraction) => Number(`${fraction}e2`);

/** A stored model as the form's values. A price's field is named as in `prices/0/from`. */
function valuesOf({ prices, discount, ...model }) {
  const ofPrices = (prices ?? []).flatMap((price, row) =>
    Object.entries(price).map(([name, value]) => [`prices/${row}/${name}`, value]),
  );
  const fields = [...Object.entries(model), ...ofPrices];
  return {
    ...Object.fromEntries(fields.map(([name, value]) => [name, String(value ?? "")])),
    discount: discount ? String(asPercentage(discount)) : "",
    rows: [...(prices ?? []).keys()],
  };
}

/** A price whose fields are all empty is left out. */
function readPrice(read, row) {
  const field = (name) => `prices/${row}/${name}`;
  if (!["from", ...Object.keys(RATES)].some((name) => read.text(field(name)))) return [];
  const rates = Object.keys(RATES).map((rate) => [
    rate,
    read.decimal(field(rate), { required: rate === "input_per_million" }),
  ]);
  return { from: read.text(field("from")), ...Object.fromEntries(rates) };
}

function readEntry(values) {
  const read = reader(values);
  const prices = values.rows.flatMap((row) => readPrice(read, row));
  return {
    like: read.text("like"),
    vocabulary: read.text("vocabulary"),
    context_window: read.integer("context_window", { least: 1 }),
    max_input_tokens: read.integer("max_input_tokens", { least: 1 }),
    discount: read.percent("discount")?.toString(),
    prices: prices.length ? prices : undefined,
  };
}

async function mayTake(name) {
  const taken = namesOf(await getAll("models", undefined, { provider: "registry" }));
  if (!taken.includes(name.toLowerCase())) return true;
  return confirm({
    title: `Replace ${name}?`,
    text: "It exists. All that it has now, its earlier prices too, would give way to this form.",
    yes: "Replace it",
    no: "Choose another name",
  });
}

const saved = ({ name }) => html`<${Note} kind="done">Saved <${ModelLink} name=${name} />.<//>`;

/** With `stored`, it starts from that model, and changes it. */
export function ModelForm({ stored }) {
  const draft = useDraft(`model ${stored?.name ?? ""}`, valuesOf(stored ?? {}));
  const { rows } = draft.values;

  async function save(values) {
    const name = reader(values).text("name", { required: true });
    const entry = readEntry(values);
    if (!stored && !(await mayTake(name))) return undefined;
    const model = await put(path`models/${name}`, entry);
    registryChanged();
    return model;
  }

  return html`
    <${Card} title=${stored ? "Change it" : "Add a model"}>
      <${Form} draft=${draft} act=${save} submit="Save model" done=${saved} resets>
        ${!stored && html`
          <${Field} name="name" claims=${["invalid_name"]} placeholder="azure/support-bot"
            hint="As requests and logs give it. A final * covers many." />
        `}
        <${Field} name="like" placeholder="gpt-4o"
          hint="The published model whose rules, window and prices it takes." />
        <${Select} name="vocabulary" options=${[["", "None"], ...useEveryVersion()]}
          hint="It counts for the model, with its own chat template." />
        <div class="fields">
          <${NumberField} name="context_window" />
          <${NumberField} name="max_input_tokens" label="Most input tokens" />
        </div>
        <${DecimalField} name="discount" label="Discount, %" />
        ${rows.map(priceFields)}
        <div class="row">
          <${ListButton} onClick=${() => draft.update({ rows: [...rows, rows.length] })}>
            Add a price
          <//>
        </div>
      <//>
    <//>
  `;
}

const priceFields = (row) => html`
  <div key=${row} class="inset stack" role="group" aria-label="Price ${row + 1}">
    <small class="muted">US dollars for a million tokens. An empty price is left out.</small>
    <div class="fields">
      ${Object.entries(RATES).map(([rate, label]) => html`
        <${DecimalField} name="prices/${row}/${rate}" label=${label} />
      `)}
    </div>
    <${Field} name="prices/${row}/from" label="From" type="date" hint="Its first day, in UTC." />
  </div>
`;
