import { count, fixedPercent, money, ratio, shortened } from "../lib/format.js";
import { html } from "../lib/html.js";
import { Note, Warnings } from "../widgets/feedback.js";
import { Bar, Figures } from "../widgets/layout.js";
import { Sentence } from "./sentence.js";

export const totalRequests = (rows) => rows.reduce((sum, row) => sum + row.requests, 0);

/** An estimate's warnings, with the `languages` that a request does not fit in as a parameter. */
function warningsOf({ warnings, languages }) {
  const tooLong = languages.filter(({ fits }) => fits === false).map(({ name }) => name);
  const parameters = { languages: shortened(tooLong.join(", "), 200) };
  return warnings.map((warning) => ({ ...warning, parameters }));
}

export const distinctWarnings = (estimates) => [
  ...new Map(estimates.flatMap(warningsOf).map((each) => [each.detail, each])).values(),
];

/** A row for each language and vocabulary, sorted by the first vocabulary's premium. */
export function Estimates({ estimates, view, update }) {
  const [{ languages, price, corpus }] = estimates;
  const [reference] = languages;
  const several = estimates.length > 1;
  const all = estimates.flatMap((estimate) => estimate.languages);
  const scale = Math.max(
    ...all.map((row) => Math.max(row.premium, row.premium_interval?.[1] ?? 0)),
  );

  function group(language) {
    const selected = language.language === view.selected;
    const heading = html`
      <th scope="rowgroup" rowspan=${estimates.length}>
        <button type="button" class="link" aria-expanded=${selected}
          onClick=${() => update({ selected: selected ? "" : language.language })}>
          ${language.name}
        </button>
      </th>
    `;
    return html`
      <tbody key=${language.language}>
        ${estimates.map((estimate, series) => html`
          <tr>
            ${series === 0 && heading}
            <${Cells} row=${estimate.languages.find((row) => row.language === language.language)}
              scale=${scale} series=${series} vocabulary=${several && estimate.vocabulary} />
          </tr>
        `)}
        ${selected && html`
          <tr class="opened"><td colspan="7">
            <${Sentence} corpus=${corpus} languages=${[...new Set([language, reference])]}
              vocabularies=${estimates.map((each) => each.vocabulary)} number=${view.sentence}
              onNumber=${(sentence) => update({ sentence })} />
          </td></tr>
        `}
      </tbody>
    `;
  }

  return html`
    <${Figures} items=${[
      ...estimates.map(({ vocabulary, total_cost }) => [
        `Total with ${vocabulary}`,
        `${money(total_cost)} ${price.currency}`,
        total_cost,
      ]),
      ["Requests", count(totalRequests(languages))],
    ]} />
    <p class="muted">
      A premium is a language's tokens over those of ${reference.name}, with its 95% interval.
      Select a language to see the tokens of one of its sentences.
    </p>
    ${price.model && html`<${ModelPrice} ...${price} />`}
    ${several && view.input !== "text" && html`
      <${Note}>
        Each vocabulary starts from the same token counts. Give the input as text to count it
        in each.
      <//>
    `}
    <${Warnings} warnings=${distinctWarnings(estimates)} />
    <table class="estimates" aria-label="Languages">
      <thead>
        <tr>
          <th>Language</th>
          <th class="graphic"><span class="unseen">Vocabulary</span></th>
          <th class="number">Premium</th>
          <th class="number">Tokens</th>
          <th class="number">Context</th>
          <th class="number">Requests</th>
          <th class="number">Cost, ${price.currency}</th>
        </tr>
      </thead>
      ${languages.toSorted((a, b) => b.premium - a.premium).map(group)}
    </table>
  `;
}

export const ModelPrice = ({ model, provider, currency, date, source, version, ...rates }) => html`
  <p class="muted">
    Priced as <strong>${model}</strong> from ${provider} on ${date}:
    ${` ${rates.input_per_million} ${currency} in and ${rates.output_per_million ?? "nothing"} out`}
    ${` per million tokens (${source} ${version}).`}
  </p>
`;

/** There is no `row` where a vocabulary drops all of a language's text. */
function Cells({ row, scale, series, vocabulary }) {
  if (!row) return html`<td colspan="6" class="muted">No tokens in ${vocabulary}</td>`;
  const { premium, premium_interval: interval, context_share: share } = row;
  const { input_tokens, output_tokens } = row;
  const bounds = interval?.map(ratio).join("–");
  return html`
    <td class="graphic">
      <div>
        ${vocabulary && html`<small class="muted">${vocabulary}</small>`}
        <${Bar} share=${premium / scale} interval=${interval?.map((bound) => bound / scale)}
          series=${series} />
      </div>
    </td>
    <td class="number premium">
      <strong>${ratio(premium)}×</strong> <small class="muted">${bounds}</small>
    </td>
    <td class="number tokens" title="${count(input_tokens)} in, ${count(output_tokens)} out">
      ${count(input_tokens + output_tokens)}
    </td>
    <td class="number ${share > 1 ? "over" : ""}">
      ${share > 1 && "Over: "}${fixedPercent(share)}
    </td>
    <td class="number">${count(row.requests)}</td>
    <td class="number" title=${row.cost}>${money(row.cost)}</td>
  `;
}
