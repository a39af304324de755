import { languageName } from "../../cost/languages.js";
import { count, coverage, percent, ratio } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { labelOf } from "../../lib/labels.js";
import { Chart } from "../../widgets/chart.js";
import { Note, Warnings } from "../../widgets/feedback.js";
import { Card } from "../../widgets/layout.js";
import { Table } from "../../widgets/table.js";
import { VersionLink } from "../parts.js";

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

const BIGRAM_COLUMNS = [
  { title: "Model", kind: "name", cell: (row) => row.name },
  COLUMNS[0],
  figure("Bits per byte", "bits_per_byte", ratio),
];

const CURVE_COLUMNS = [figure("Size", "size", count), COLUMNS[1], COLUMNS[3]];

export function Evaluation({ results, reason, warnings, ...more }) {
  const { languages, corpora = [], bigram_models: models } = more;
  const nameOf = (language) => (language ? languageName(language) : "None");
  return html`
    <${Card} title="Result">
      <${Note}>${reason}<//>
      <${Warnings} warnings=${warnings} />
      <${Table} label="Results" columns=${COLUMNS} rows=${results} />
    <//>
    ${results.map((result) => result.curve?.length > 0 && html`<${Curve} ...${result} />`)}
    ${models.length > 0 && html`
      <${Card} title="Bigram models">
        <${Table} label="Bigram models" columns=${BIGRAM_COLUMNS} rows=${models} />
      <//>
    `}
    <${TokensBy} part="corpus" list="corpora" rows=${corpora} results=${results} nameOf=${String} />
    <${TokensBy} part="language" list="languages" rows=${languages} ...${{ results, nameOf }} />
  `;
}

function Curve({ vocabulary, curve }) {
  const [xs, ys] = ["size", "token_count"].map((name) => curve.map((point) => point[name]));
  return html`
    <${Card} title="Tokens against size, ${vocabulary}">
      <div class="beside reversed">
        <${Chart} title="Tokens, by vocabulary size" xs=${xs} ys=${ys} marked
          describe=${(index) => `${count(ys[index])} at ${count(xs[index])} ids`} />
        <${Table} label="Sizes of ${vocabulary}" columns=${CURVE_COLUMNS} rows=${curve} />
      </div>
    <//>
  `;
}

function bestOf({ recommended, tied }) {
  return tied?.length ? `Tied: ${tied.join(", ")}` : recommended ?? "None";
}

/** Each vocabulary's tokens in each `part` of the text, if it has several. */
function TokensBy({ part, list, rows, results, nameOf }) {
  if (rows.length < 2) return null;
  const tokensIn = (result) => ({
    title: result.vocabulary,
    kind: "number",
    cell: (row) => count(result[list].find((each) => each[part] === row[part]).token_count),
  });
  const columns = [
    { title: labelOf(part), kind: "name", cell: (row) => nameOf(row[part]) },
    ...results.map(tokensIn),
    { title: "Recommended", cell: bestOf },
  ];
  return html`
    <${Card} title="Tokens by ${part}">
      <${Table} label="Tokens by ${part}" columns=${columns} rows=${rows} />
    <//>
  `;
}
