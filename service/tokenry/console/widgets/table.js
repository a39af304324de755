import { get } from "../lib/api.js";
import { count } from "../lib/format.js";
import { html, useState } from "../lib/html.js";
import { useStored } from "../lib/requests.js";
import { useView } from "../lib/view.js";
import { Button } from "./controls.js";
import { Answered } from "./feedback.js";

const PAGE_SIZE = 50;
const SHOWN_AT_FIRST = 250;

/** The start of a long list, and the control that shows more of it. */
export function useFirstOf(items, noun, atFirst = SHOWN_AT_FIRST) {
  const [limit, setLimit] = useState(atFirst);
  const more = items.length > limit && html`
    <div class="row">
      <span class="muted">The first ${count(limit)} of ${count(items.length)} ${noun}.</span>
      <${Button} onClick=${() => setLimit(2 * limit)}>Show more<//>
    </div>
  `;
  return [items.slice(0, limit), more];
}

/**
 * A column is `{title, cell(row), kind, total}`, or falsy. A phone leaves out the kind `minor`.
 * Any `total` goes in a last row. On a phone the last column stays in view, or with `stacks` each
 * cell takes a line of its own.
 */
export function Table({ label, columns, rows: allRows, keyOf, stacks }) {
  const [rows, more] = useFirstOf(allRows, "rows");
  const shown = columns.filter(Boolean);
  const heading = ({ title, kind }) => html`
    <th class=${kind}><span class=${kind === "actions" ? "unseen" : ""}>${title}</span></th>
  `;
  const td = ({ title, kind }, content) =>
    html`<td class=${kind} data-title=${stacks && title}>${content}</td>`;
  return html`
    <div class="scroll" tabindex="0" role="group" aria-label=${label}>
      <table class=${stacks && "stacks"}>
        <thead><tr>${shown.map(heading)}</tr></thead>
        <tbody>
          ${rows.map((row) => html`
            <tr key=${keyOf?.(row)}>${shown.map((column) => td(column, column.cell(row)))}</tr>
          `)}
        </tbody>
        ${shown.some(({ total }) => total) && html`
          <tfoot><tr>${shown.map((column) => td(column, column.total))}</tr></tfoot>
        `}
      </table>
    </div>
    ${more}
  `;
}

/** One of the API's lists, a page at a time. The view's `after` holds the cursors so far. */
export function PagedTable({ route, query, asking, empty, ...table }) {
  const [{ after }, update] = useView({ after: [] });
  const page = { ...query, limit: PAGE_SIZE, cursor: after.at(-1) };
  const answer = useStored((signal) => get(route, page, signal), [route, page], asking);
  const turn = (cursors) => answer.loading || update({ after: cursors });

  return html`
    <${Answered} answer=${answer}>${({ items, next_cursor }) => html`
      ${items.length
        ? html`<${Table} rows=${items} ...${table} />`
        : html`<p class="muted">${after.length ? "This page is empty." : empty}</p>`}
      ${(next_cursor || after.length > 0) && html`
        <div class="row">
          <${Button} off=${!after.length} onClick=${() => turn(after.slice(0, -1))}>Previous<//>
          <span class="muted">Page ${after.length + 1}</span>
          <${Button} off=${!next_cursor} onClick=${() => turn([...after, next_cursor])}>Next<//>
        </div>
      `}
    `}<//>
  `;
}
