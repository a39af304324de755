// The answer of /cost-comparison, as a chart and a table.

import { count, money, range, ratio } from "../lib/format.js";
import { html } from "../lib/html.js";
import { Message, Note, Warnings } from "../widgets/feedback.js";
import { Badge, Bar, Disclosure } from "../widgets/layout.js";
import { Table } from "../widgets/table.js";
import { distinctWarnings, ModelPrice, totalRequests } from "./estimates.js";

export function Comparison({ estimates, cheapest, warnings }) {
  const [{ languages, price, corpus }] = estimates;
  const costsOf = ({ language }) =>
    estimates.map((each) => each.languages.find((row) => row.language === language));
  // The answer always starts with the reference, even one that has no requests.
  const billed = languages.filter((row, index) => index > 0 || row.requests || !languages[1]);
  const rows = billed.map((row) => ({ ...row, costs: costsOf(row) }));
  const several = estimates.length > 1;
  const columns = [
    { title: "Language", total: "Total", cell: (row) => row.name },
    {
      title: "Requests",
      kind: "number",
      total: count(totalRequests(languages)),
      cell: (row) => count(row.requests),
    },
    ...estimates.map((estimate, index) => ({
      title: estimate.model,
      kind: "number",
      total: range(totalOf(estimate), money),
      cell: (row) => html`
        <${Cost} cost=${row.costs[index]}
          isCheapest=${several && cheapest[row.language] === estimate.model} />
      `,
    })),
  ];

  return html`
    <${CostChart} estimates=${estimates} rows=${rows} currency=${price.currency} />
    <${Table} label="Cost by model" columns=${columns} rows=${rows} stacks />
    <p class="muted">
      These are estimates, in ${price.currency}. Under each is its premium: the language's tokens
      ${` over those of ${languages[0].name}, measured on `}
      ${corpus === "flores200" ? "FLORES-200 (NLLB Team, CC BY-SA 4.0)" : corpus}.
    </p>
    ${several && rows.some(({ language }) => !cheapest[language]) && html`
      <${Note}>
        No model is marked where the costs could be in either order, or where the cheapest is not
        known to fit the request.
      <//>
    `}
    <${Warnings} warnings=${warnings} />
    <${ModelWarnings} estimates=${estimates} />
    <${Disclosure} summary="Prices">
      ${estimates.map((each) => html`<${ModelPrice} ...${each.price} />`)}
    <//>
  `;
}

/** Each warning once. One that only some models have says which. */
const ModelWarnings = ({ estimates }) =>
  distinctWarnings(estimates).map((warning) => {
    const warned = estimates.filter((each) => each.warnings.some(isLike(warning)));
    const models = warned.map(({ model }) => model).join(", ");
    return html`
      <${Note} kind="warning">
        ${warned.length < estimates.length && `${models}: `}<${Message} ...${warning} />
      <//>
    `;
  });

const isLike = (warning) => (other) => other.detail === warning.detail;

const isAssumed = ({ basis }) => basis === "assumed";

/** The least and the most that a cost could be, or the cost alone if its vocabulary is known. */
const amountsOf = (row) => (isAssumed(row) ? row.cost_interval : [row.cost]);

const totalOf = ({ languages, total_cost, total_cost_interval }) =>
  languages.some(isAssumed) ? total_cost_interval : [total_cost];

/** There is no `cost` where a vocabulary drops all of a language's text. */
function Cost({ cost, isCheapest }) {
  if (!cost) return "–";
  const interval = cost.premium_interval && range(cost.premium_interval, ratio);
  const premium = (isAssumed(cost) && interval) || ratio(cost.premium);
  const amounts = amountsOf(cost);
  return html`
    ${cost.fits === false && html`<${Badge} kind="failed">too long<//> `}
    ${cost.fits === null && html`<${Badge}>may not fit<//> `}
    ${isCheapest && html`<${Badge} kind="succeeded">cheapest<//> `}
    <span class="amount" title=${amounts.join("–")}>${range(amounts, money)}</span>
    <small class="muted excerpt" title=${interval && `Interval: ${interval}`}>
      ${premium}×${isAssumed(cost) && ", assumed"}
    </small>
  `;
}

/** The table has the same figures, so a screen reader is given only the caption. */
function CostChart({ estimates, rows, currency }) {
  const most = Math.max(...rows.flatMap(({ costs }) => costs.filter(Boolean).flatMap(amountsOf)));
  function bar(cost, series) {
    const amounts = cost ? amountsOf(cost) : [null];
    const shares = amounts.map((amount) => (most ? amount / most : 0));
    return html`
      <${Bar} share=${shares[0]} interval=${shares.length > 1 && shares} series=${series} />
      <small class="number">${range(amounts, money)}</small>
    `;
  }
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
