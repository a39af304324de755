// A stored version's merges and tokens. The server searches and pages them, so size is no matter.

import { fetchFile, get, path, saveFile } from "../lib/api.js";
import { count, ratio } from "../lib/format.js";
import { html } from "../lib/html.js";
import { TYPING_MS, useAnswer } from "../lib/requests.js";
import { can } from "../lib/session.js";
import { useView } from "../lib/view.js";
import { Chip, hexBytes, Merge } from "../tokens/spelling.js";
import { Chart } from "../widgets/chart.js";
import { ActionButton, Choice, Field } from "../widgets/controls.js";
import { Answered } from "../widgets/feedback.js";
import { Card } from "../widgets/layout.js";
import { PagedTable } from "../widgets/table.js";

const LISTS = { merges: "Merges", tokens: "Tokens" };

/** Only a version that was trained here has counts. */
const columnsOf = (counted) => ({
  merges: [
    { title: "Rank", kind: "muted", cell: (row) => count(row.rank) },
    { title: "Merge", kind: "prose", cell: (row) => html`<${Merge} ...${row} />` },
    { title: "Id", kind: "number", cell: (row) => row.token.id },
    counted && { title: "Pair count", kind: "number", cell: (row) => count(row.pair_count) },
    counted && {
      title: "Bytes per token",
      kind: "number minor",
      cell: (row) => ratio(row.bytes_per_token),
    },
  ],
  tokens: [
    { title: "Id", kind: "muted", cell: (token) => token.id },
    { title: "Token", cell: (token) => html`<${Chip} token=${token} />` },
    {
      title: "Bytes",
      kind: "prose minor",
      cell: ({ hex }) => html`<code>${hexBytes(hex).join(" ")}</code>`,
    },
    counted && { title: "Frequency", kind: "number", cell: (token) => count(token.frequency) },
  ],
});

export function Contents({ version: { vocabulary, merge_count, job } }) {
  const [view, update] = useView({ list: "merges", contains: "" });
  const hasLedger = can("admin") && merge_count > 0;
  const list = hasLedger && view.list === "merges" ? "merges" : "tokens";
  const route = path`vocabularies/${vocabulary}/${list}`;
  const { contains } = view;
  const saveCsv = async () => saveFile(await fetchFile(route, { contains, format: "csv" }));

  return html`
    <${Card} title=${list === "merges" ? "Ledger" : "Tokens"}>
      <div class="inline-form">
        <${Field} label="Search" type="search" placeholder="Part of a token" value=${contains}
          onValue=${(typed) => update({ contains: typed, after: [] })} />
        ${hasLedger && html`
          <${Choice} label="List" options=${LISTS} value=${list}
            onValue=${(chosen) => update({ list: chosen, after: [] })} />
        `}
        ${list === "merges" && html`<${ActionButton} act=${saveCsv}>Download CSV<//>`}
      </div>
      <${PagedTable} key=${list} label=${LISTS[list]} route=${route} query=${{ contains }}
        asking=${{ delay: TYPING_MS }} columns=${columnsOf(job && can("admin"))[list]}
        empty="No token holds that text." />
    <//>
  `;
}

export function Compression({ version: { vocabulary } }) {
  const answer = useAnswer(
    async (signal) => {
      const { items } = await get(path`vocabularies/${vocabulary}/curve`, {}, signal);
      const counted = items.filter((row) => row.bytes_per_token !== null);
      return {
        xs: counted.map((row) => row.vocab_size),
        ys: counted.map((row) => row.bytes_per_token),
      };
    },
    [vocabulary],
  );
  if (answer.data?.xs.length === 0) return null;

  return html`
    <${Card} title="Compression">
      <${Answered} answer=${answer}>${({ xs, ys }) => html`
        <${Chart} title="Bytes per token of the corpus, by vocabulary size" xs=${xs} ys=${ys}
          describe=${(index) => `${ratio(ys[index])} at ${count(xs[index])} ids`} />
      `}<//>
    <//>
  `;
}
