// The answer of /cost-comparison, as a chart and a table.

import { count, money, ratio } from "../lib/format.js";
import { html } from "../lib/html.js";
import { Warnings } from "../widgets/feedback.js";
import { Badge, Bar, Disclosure } from "../widgets/layout.js";
import { Table } from "../widgets/table.js";
import { distinctWarnings, ModelPrice, totalRequests } from "./estimates.js";

export function Comparison({ estimates, cheapest, warnings }) {
  const [{ languages, price, corpus }] = estimates;
  const costsOf = ({ language }) =>
    estimates.map((each) => each.languages.find((row) => row.language === language));
  const rows = languages.map((row) => ({ ...row, costs: costsOf(row) }));
  const columns = [
    { title: "Language", total: "Total", cell: (row) => row.name },
    {
      title: "Requests",
      kind: "number",
      total: count(totalRequests(languages)),
      cell: (row) => count(row.requests),
    },
    ...estimates.map(({ model, total_cost }, index) => ({
      title: model,
      kind: "number",
      total: money(total_cost),
      cell: (row) => html`
        <${Cost} cost=${row.costs[index]}
          isCheapest=${estimates.length > 1 && cheapest[row.language] === model} />
      `,
    })),
  ];

  return html`
    <${CostChart} estimates=${estimates} rows=${rows} currency=${price.currency} />
    <${Table} label="Cost by model" columns=${columns} rows=${rows} />
    <p class="muted">
      These are estimates, in ${price.currency}. Under each is its premium: the language's tokens
      ${` over those of ${languages[0].name}, measured on `}
      ${corpus === "flores200" ? "FLORES-200 (NLLB Team, CC BY-SA 4.0)" : corpus}.
    </p>
    <${Warnings} warnings=${[...warnings, ...namingModels(estimates)]} />
    <${Disclosure} summary="Prices">
      ${estimates.map((each) => html`<${ModelPrice} ...${each.price} />`)}
    <//>
  `;
}

/** Each warning once. One that only some models have says which, unless it does already. */
const namingModels = (estimates) =>
  distinctWarnings(estimates).map(({ code, detail }) => {
    const warned = estimates.filter((each) => each.warnings.some((w) => w.detail === detail));
    const models = warned.map(({ model }) => model).join(", ");
    const isClear = warned.length === estimates.length || detail.includes(models);
    return { code, detail: isClear ? detail : `${models}: ${detail}` };
  });

/** There is no `cost` where a vocabulary drops all of a language's text. */
function Cost({ cost, isCheapest }) {
  if (!cost) return "–";
  const interval = cost.premium_interval?.map(ratio).join("–");
  const isAssumed = cost.basis === "assumed";
  const amounts = isAssumed ? cost.cost_interval : [cost.cost];
  return html`
    ${cost.fits === false && html`<${Badge} kind="failed">too long<//> `}
    ${isCheapest && html`<${Badge} kind="succeeded">cheapest<//> `}
    <span class="amount" title=${cost.cost}>${amounts.map((each) => money(each)).join("–")}</span>
    <small class="muted excerpt" title=${interval && `Interval: ${interval}`}>
      ${isAssumed ? "assumed" : `${ratio(cost.premium)}×`}
    </small>
  `;
}

/** The table has the same figures, so a screen reader is given only the caption. */
function CostChart({ estimates, rows, currency }) {
  const most = Math.max(...rows.flatMap((row) => row.costs.map((each) => Number(each?.cost ?? 0))));
  const bar = (each, series) => html`
    <${Bar} share=${each && most ? each.cost / most : 0} series=${series} />
    <small class="number">${money(each?.cost)}</small>
  `;
  return html`
    <figure class="stack">
      <figcaption class="row wide">
        <span class="muted">Cost of each language's requests, ${currency}</span>
        ${estimates.map(({ model }, series) => html`
          <span class="row tight"><span class="swatch series-${series}" />${model}</span>
        `)}
      </figcaption>
      <div class="grouped-bars" aria-hidden="true">
        ${rows.map(({ name, costs }) => html`<span>${name}</span><div>${costs.map(bar)}</div>`)}
      </div>
    </figure>
  `;
}
