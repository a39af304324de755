// A stored version's merges and tokens. The server searches and pages them.

import { Choice, Field } from "../../forms/fields.js";
import { fetchCsv, get, path, saveFile } from "../../lib/api.js";
import { count, ratio } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { TYPING_MS, useAnswer } from "../../lib/requests.js";
import { can } from "../../lib/session.js";
import { useView } from "../../lib/view.js";
import { asByteEscapes, Chip, hexBytes, Merge, unspelled } from "../../tokens/spelling.js";
import { Chart } from "../../widgets/chart.js";
import { ActionButton, Button } from "../../widgets/controls.js";
import { Answered } from "../../widgets/feedback.js";
import { Card } from "../../widgets/layout.js";
import { PagedTable } from "../../widgets/table.js";

const LISTS = { merges: "Merges", tokens: "Tokens" };
const ONE_BYTE = /^[89A-F][0-9A-F]$/;

/** Only a version that was trained here has counts, and only a Unigram has scores. */
const columnsOf = (counted, scored) => ({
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
    scored && { title: "Score", kind: "number", cell: (token) => ratio(token.score) },
    counted && { title: "Frequency", kind: "number", cell: (token) => count(token.frequency) },
  ],
});

export function Contents({ version: { vocabulary, merge_count, job, mode } }) {
  const [view, update] = useView({ list: "merges", contains: "" });
  const hasLedger = can("admin") && merge_count > 0;
  const list = hasLedger && view.list === "merges" ? "merges" : "tokens";
  const route = path`vocabularies/${vocabulary}/${list}`;
  const contains = unspelled(view.contains);
  const columns = columnsOf(job && can("admin"), mode === "unigram")[list];
  const search = (typed) => update({ contains: typed, after: [] });
  const saveCsv = async () => saveFile(await fetchCsv(route, { contains }));

  return html`
    <${Card} title=${list === "merges" ? "Ledger" : "Tokens"}>
      <div class="inline-form">
        <${Field} label="Search" type="search" placeholder="Part of a token" value=${view.contains}
          onValue=${search} />
        ${ONE_BYTE.test(contains) && html`
          <${Button} onClick=${() => search(asByteEscapes(contains))}>Search for this byte<//>
        `}
        ${hasLedger && html`
          <${Choice} label="List" options=${LISTS} value=${list}
            onValue=${(chosen) => update({ list: chosen, after: [] })} />
        `}
        ${list === "merges" && html`<${ActionButton} act=${saveCsv}>Download CSV<//>`}
      </div>
      <${PagedTable} key=${list} label=${LISTS[list]} route=${route} query=${{ contains }}
        asking=${{ delay: TYPING_MS }} columns=${columns} empty="No token holds that text." />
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
