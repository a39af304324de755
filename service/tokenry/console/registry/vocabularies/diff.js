// The tokens that a version has gained and lost against another.

import { Choice, Select } from "../../forms/fields.js";
import { FieldScope } from "../../forms/scope.js";
import { get, path } from "../../lib/api.js";
import { count } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { useAnswer } from "../../lib/requests.js";
import { useView } from "../../lib/view.js";
import { tokensById } from "../../tokens/lookup.js";
import { Chip } from "../../tokens/spelling.js";
import { Answered } from "../../widgets/feedback.js";
import { Card, Figures } from "../../widgets/layout.js";
import { Table, useFirstOf } from "../../widgets/table.js";
import { useEveryVersion } from "../../widgets/vocabularies.js";

const CHANGES = { added: "Added", removed: "Removed" };
const SHOWN_AT_FIRST = 10;

/** It starts from the version's base, or else from the version before it. */
export function Diff({ version: { vocabulary, version, base }, versions }) {
  const before = versions.findLast((each) => each.version < version)?.vocabulary;
  const [view, update] = useView({ from: base ?? before ?? "", changes: "added" });
  const answer = useAnswer(
    (signal) => (view.from ? compare(vocabulary, view.from, signal) : null),
    [vocabulary, view.from],
  );
  const others = useEveryVersion().filter(([reference]) => reference !== vocabulary);

  return html`
    <${Card} title="Differences">
      <${FieldScope} values=${view} update=${update} errors=${[answer.error]}>
        <div class="inline-form">
          <${Select} name="from" label="Compare with" options=${others}
            claims=${["unknown_vocabulary"]} />
          ${answer.data && html`<${Choice} name="changes" label="Tokens" options=${CHANGES} />`}
        </div>
        <${Answered} answer=${answer}>${(diff) => diff && html`
          <${Figures} items=${[
            ["Kept", count(diff.kept)],
            ["Of those, with a new id", count(diff.moved)],
            ["Added", count(diff.added)],
            ["Removed", count(diff.removed)],
          ]} />
          <${Changed} key="${diff.old.vocabulary} ${view.changes}" diff=${diff}
            isAdded=${view.changes !== "removed"} />
        `}<//>
      <//>
    <//>
  `;
}

async function compare(reference, from, signal) {
  const diff = await get(path`vocabularies/${reference}/diff`, { from }, signal);
  const { size } = await get(path`vocabularies/${diff.old.vocabulary}`, {}, signal);
  const kept = new Set(diff.old_ids);
  return {
    ...diff,
    moved: diff.old_ids.filter((old, id) => old !== null && old !== id).length,
    addedIds: Object.keys(diff.spellings).map(Number),
    // With any ids that were not in use, for which `tokensById` finds nothing.
    removedIds: diff.removed ? [...Array(size).keys()].filter((id) => !kept.has(id)) : [],
  };
}

async function addedRows({ vocabulary, old, spellings }, ids, signal) {
  const tokens = await tokensById(vocabulary, ids, signal);
  const parts = await tokensById(old.vocabulary, ids.flatMap((id) => spellings[id]), signal);
  return ids.map((id) => ({ ...tokens.get(id), parts: spellings[id].map((p) => parts.get(p)) }));
}

const removedRows = async ({ old }, ids, signal) => [
  ...(await tokensById(old.vocabulary, ids, signal)).values(),
];

function Changed({ diff, isAdded }) {
  const [ids, more] = useFirstOf(isAdded ? diff.addedIds : diff.removedIds, "ids", SHOWN_AT_FIRST);
  const rowsOf = isAdded ? addedRows : removedRows;
  const answer = useAnswer((signal) => rowsOf(diff, ids, signal), [ids]);
  const chip = (token) => html`<${Chip} token=${token} /> `;
  const columns = [
    { title: isAdded ? "Id" : "Old id", kind: "muted", cell: (token) => token.id },
    { title: "Token", cell: chip },
    isAdded && { title: `In ${diff.old.vocabulary}`, cell: ({ parts }) => parts.map(chip) },
  ];
  if (!ids.length) return html`<p class="muted">No token was ${isAdded ? "added" : "removed"}.</p>`;
  return html`
    <${Answered} answer=${answer}>
      ${(rows) => html`<${Table} label="Changed tokens" columns=${columns} rows=${rows} />`}
    <//>
    ${more}
  `;
}
