// The registry's own models: gateways' names, fine-tunes and agreed prices.

import { get, path, remove } from "../../lib/api.js";
import { authorship, count, money } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { useStored } from "../../lib/requests.js";
import { can, isScoped, session } from "../../lib/session.js";
import { go, linkTo, useView } from "../../lib/view.js";
import { DeleteButton } from "../../widgets/confirm.js";
import { Answered } from "../../widgets/feedback.js";
import { Card, Facts } from "../../widgets/layout.js";
import { PagedTable, Table } from "../../widgets/table.js";
import { ListAndForm, ModelLink, VersionLink } from "../parts.js";
import { asPercentage, ModelForm, RATES } from "./form.js";

const mayChange = () => can("admin") && !isScoped(session.get().caller);

const COLUMNS = [
  { title: "Name", cell: (row) => html`<${ModelLink} name=${row.name} />` },
  { title: "Context window", kind: "number minor", cell: (row) => count(row.context_window) },
  { title: "Input", kind: "number", cell: (row) => money(row.input_per_million) },
  { title: "Output", kind: "number", cell: (row) => money(row.output_per_million) },
];

// As they were entered, with no rounding.
const PRICE_COLUMNS = [
  { title: "From", kind: "nowrap", cell: (price) => price.from ?? "The start" },
  ...Object.entries(RATES).map(([rate, title]) => ({
    title,
    kind: "number",
    cell: (price) => price[rate] ?? "–",
  })),
];

export function Models() {
  const [{ name }] = useView({ name: "" });
  if (name) return html`<${Model} key=${name} name=${name} />`;

  const unit = html`<small class="muted">Today's US dollars for a million tokens</small>`;
  const list = html`
    <${Card} title="The registry's models" aside=${unit}>
      <${PagedTable} label="Models" route="models" query=${{ provider: "registry" }}
        columns=${COLUMNS}
        empty="There is none yet. Add one for a gateway's name, a fine-tune or your own prices." />
    <//>
  `;
  return html`<${ListAndForm} list=${list} form=${mayChange() && html`<${ModelForm} />`} />`;
}

function Model({ name }) {
  const answer = useStored((signal) => get(path`models/${name}`, {}, signal), [name]);
  return html`
    <${Answered} answer=${answer}>${(model) => html`
      <${ListAndForm} list=${html`<${Entry} model=${model} />`}
        form=${mayChange() && html`<${ModelForm} stored=${model} />`} />
    `}<//>
  `;
}

function Entry({ model }) {
  const { name, like, vocabulary, context_window, max_input_tokens, discount, prices } = model;
  async function destroy() {
    await remove(path`models/${name}`);
    go(linkTo("registry/models"));
  }
  const deletion = html`
    <${DeleteButton} what=${name} act=${destroy}
      consequence="Its name then gets its published rules and prices, or else an error." />
  `;

  return html`
    <${Card} title=${name} aside=${mayChange() && deletion}>
      <${Facts} items=${[
        like && ["Like", like],
        vocabulary && ["Vocabulary", html`<${VersionLink} reference=${vocabulary} />`],
        context_window && ["Context window", count(context_window)],
        max_input_tokens && ["Most input tokens", count(max_input_tokens)],
        discount && ["Discount", `${asPercentage(discount)}%`],
        ["Saved", authorship(model)],
      ]} />
      ${prices && html`
        <h3>US dollars for a million tokens</h3>
        <${Table} label="Prices" columns=${PRICE_COLUMNS} rows=${prices} stacks />
      `}
    <//>
  `;
}
