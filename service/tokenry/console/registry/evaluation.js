import { count, coverage, percent, ratio } from "../lib/format.js";
import { html } from "../lib/html.js";
import { Note, Warnings } from "../widgets/feedback.js";
import { Card } from "../widgets/layout.js";
import { Table } from "../widgets/table.js";
import { VersionLink } from "./parts.js";

const figure = (title, name, format) => ({
  title,
  kind: "number",
  cell: (row) => format(row[name]),
});

const COLUMNS = [
  { title: "Vocabulary", cell: (row) => html`<${VersionLink} reference=${row.vocabulary} />` },
  figure("Tokens", "token_count", count),
  figure("Fertility", "fertility", ratio),
  figure("Bytes per token", "bytes_per_token", ratio),
  figure("Coverage", "coverage", coverage),
  figure("Ids used", "used_share", percent),
  figure("Round trip", "round_trip", (exact) => (exact ? "Exact" : "Lossy")),
];

export function Evaluation({ results, reason, warnings, languages }) {
  const tokensIn = (result) => ({
    title: result.vocabulary,
    kind: "number",
    cell: ({ language }) =>
      count(result.languages.find((each) => each.language === language).token_count),
  });
  const byLanguage = [
    { title: "Language", cell: (row) => row.language ?? "Unlabelled" },
    ...results.map(tokensIn),
    figure("Recommended", "recommended", (reference) => reference ?? "None"),
  ];

  return html`
    <${Card} title="Result">
      <${Note}>${reason}<//>
      <${Warnings} warnings=${warnings} />
      <${Table} label="Results" columns=${COLUMNS} rows=${results} />
    <//>
    ${languages.length > 1 && html`
      <${Card} title="Tokens by language">
        <${Table} label="Tokens by language" columns=${byLanguage} rows=${languages} />
      <//>
    `}
  `;
}
