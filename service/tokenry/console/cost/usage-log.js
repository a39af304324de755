// What was spent, from a log of requests. The server prices the log and does not store it.

import { Check, Field, Folded } from "../forms/fields.js";
import { FilesField } from "../forms/files.js";
import { draftOf, useDraft } from "../forms/form.js";
import { reader } from "../forms/reading.js";
import { optionsOf, readOptions, SchemaFields } from "../forms/schema-fields.js";
import { FieldScope } from "../forms/scope.js";
import { fetchCsv, multipart, post, refuseChanged, saveFile } from "../lib/api.js";
import { count, money } from "../lib/format.js";
import { html } from "../lib/html.js";
import { labelOf } from "../lib/labels.js";
import { fieldsOf } from "../lib/openapi.js";
import { TYPING_MS, useAnswer } from "../lib/requests.js";
import { ActionButton } from "../widgets/controls.js";
import { Answered, Message, Warnings } from "../widgets/feedback.js";
import { Bar, Card, Figures } from "../widgets/layout.js";
import { Table } from "../widgets/table.js";
import { totalRequests } from "./estimates.js";
import { LOG_MESSAGES } from "./messages.js";

const DRAFT = "usage log";
const GROUPINGS = ["model", "day", "month", "provider"];
const CUSTOM = {
  model: { field: { label: "Default model" } },
  provider: { field: { label: "Default provider" } },
};

/** Options are about a file, so a new log starts without them. The grouping stays. */
export function takeLog(files) {
  const { values, set, number = 0 } = draftOf(DRAFT);
  const grouping = Object.entries(values).filter(([name]) => /^(by_|group_by)/.test(name));
  set({ values: { ...Object.fromEntries(grouping), files }, number: number + 1 });
}

export function UsageLog() {
  const { values, update, number } = useDraft(DRAFT, { by_model: "true" });
  const { files = [] } = values;
  const except = ["format", "bom", "group_by"];
  const options = optionsOf(fieldsOf("post /cost-reports"), { except, custom: CUSTOM });
  function query() {
    const ticked = GROUPINGS.filter((name) => values[`by_${name}`]);
    const own = reader(values).text("group_by")?.split(/\s*,\s*/) ?? [];
    const group_by = [...new Set([...ticked, ...own])].join(",") || ",";
    return { group_by, ...readOptions(options, values) };
  }
  async function body() {
    await refuseChanged(files);
    return multipart(files);
  }
  const answer = useAnswer(
    async (signal) => (files.length ? post("cost-reports", await body(), signal, query()) : null),
    [number, values],
    { delay: 3 * TYPING_MS },
  );
  const saveCsv = async () => saveFile(await fetchCsv("cost-reports", query(), await body()));
  const csv = html`<${ActionButton} act=${saveCsv}>Download CSV<//>`;

  return html`
    <${FieldScope} values=${values} update=${update} errors=${[answer.error]}
      messages=${LOG_MESSAGES}>
      <div class="beside">
        <${Card} title="Usage log">
          <${FilesField} onValue=${takeLog} replaces
            formats="JSON Lines or CSV, compressed or not" />
          <fieldset class="field">
            <legend>Group by</legend>
            <div class="row wide">
              ${GROUPINGS.map((by) => html`<${Check} name="by_${by}" label=${labelOf(by)} />`)}
            </div>
          </fieldset>
          <${Field} name="group_by" label="And by your own keys" placeholder="team, user" />
          <${Folded} summary="Options"><${SchemaFields} options=${options} /><//>
        <//>
        <${Card} title="Spend" aside=${answer.data && csv}>
          <${Answered} answer=${answer}>
            ${(report) => (report ? html`<${Report} ...${report} />` : html`<${Introduction} />`)}
          <//>
        <//>
      </div>
    <//>
  `;
}

const Introduction = () => html`
  <p class="muted">
    Drop a log anywhere on this page. Each record has a provider's own <code>model</code> and
    ${" "}<code>usage</code>, and may have a <code>time</code> and keys of your own:
  </p>
  <code class="inset">
    ${'{"model": "gpt-4o", "usage": {"prompt_tokens": 1000, "completion_tokens": 100}, '}
    ${'"time": "2026-01-15T09:30:00Z", "team": "search"}'}
  </code>
`;

const UNPRICED_COLUMNS = [
  { title: "Model", kind: "name", cell: (row) => row.model ?? "None" },
  { title: "Requests", kind: "number", cell: (row) => count(row.requests) },
  {
    title: "Reason",
    kind: "prose",
    cell: ({ reason, code, file, first_line }) => html`
      <${Message} detail=${reason} code=${code} />
      <small class="muted excerpt">First at ${file}, line ${count(first_line)}</small>
    `,
  },
];

function Report({ groups, total_cost, currency, requests, unpriced, warnings, ...report }) {
  const { stated_cost, repeats, source, version } = report;
  const most = groups.reduce((largest, group) => Math.max(largest, group.cost), 0);
  const keyColumn = (key) => ({
    title: GROUPINGS.includes(key) ? labelOf(key) : key,
    kind: "name",
    cell: ({ keys }) => keys[key] ?? html`<span class="muted">None</span>`,
  });
  const counted = (title, name, kind) => ({ title, kind, cell: (group) => count(group[name]) });
  const keyNames = Object.keys((groups[0] ?? unpriced[0])?.keys ?? {});
  const otherKeys = keyNames.filter((key) => key !== "model").map(keyColumn);
  const unpricedColumns = UNPRICED_COLUMNS.toSpliced(1, 0, ...otherKeys);
  const columns = [
    ...keyNames.map(keyColumn),
    counted("Requests", "requests", "number"),
    counted("Input tokens", "input_tokens", "number minor"),
    counted("Of those, cached", "cached_tokens", "number minor"),
    counted("Output tokens", "output_tokens", "number minor"),
    {
      title: "Share",
      kind: "graphic minor",
      cell: ({ cost }) => html`<${Bar} share=${most && cost / most} />`,
    },
    {
      title: `Cost, ${currency}`,
      kind: "number",
      cell: ({ cost }) => html`<span title=${cost}>${money(cost)}</span>`,
    },
  ];

  return html`
    <${Figures} items=${[
      ["Total", `${money(total_cost)} ${currency}`, total_cost],
      stated_cost && ["Stated in the log", money(stated_cost), stated_cost],
      ["Requests priced", count(requests)],
      unpriced.length > 0 && ["Not priced", count(totalRequests(unpriced))],
      repeats > 0 && ["Repeated lines", count(repeats), "A response is counted once."],
    ]} />
    <${Warnings} warnings=${warnings} />
    ${groups.length > 0 && html`
      <${Table} label="Spend by group" columns=${columns} rows=${groups} />
    `}
    ${unpriced.length > 0 && html`
      <h3>Not priced</h3>
      <${Table} label="Not priced" columns=${unpricedColumns} rows=${unpriced} stacks />
    `}
    <small class="muted">At the registry's prices, or else those in ${source} ${version}.</small>
  `;
}
