import { path } from "../lib/api.js";
import { authorship, count } from "../lib/format.js";
import { html } from "../lib/html.js";
import { can } from "../lib/session.js";
import { linkTo, useView } from "../lib/view.js";
import { Field, Select } from "../widgets/controls.js";
import { Card } from "../widgets/layout.js";
import { PagedTable } from "../widgets/table.js";
import { AliasBadges, ListAndForm, VersionLink } from "./parts.js";
import { UploadCard } from "./upload.js";
import { Version } from "./version.js";

const SPLITS = [
  ["", "The file's own"],
  "gpt2",
  "cl100k",
  "o200k",
  "llama3",
  "qwen2",
  "words",
  "none",
];

const COLUMNS = [
  {
    title: "Highest version",
    cell: (row) => html`<${VersionLink} reference=${row.vocabulary} /><${AliasBadges} ...${row} />`,
  },
  { title: "Mode", cell: (row) => row.mode },
  { title: "Ids", kind: "number", cell: (row) => count(row.size) },
  { title: "Origin", kind: "minor", cell: (row) => (row.job ? "Trained" : "Imported") },
  { title: "Added", kind: "muted nowrap minor", cell: authorship },
];

export function Vocabularies() {
  const [{ ref }] = useView({ ref: "" });
  if (ref) return html`<${Version} key=${ref} reference=${ref} />`;

  const train = html`<a class="button" href=${linkTo("registry/jobs")}>Train one</a>`;
  const empty = can("writer")
    ? "There is none yet. Import a model's files, or train one."
    : "There is none yet, and adding one takes a writer's key.";
  const list = html`
    <${Card} title="Vocabularies" aside=${can("writer") && train}>
      <${PagedTable} label="Vocabularies" route="vocabularies" columns=${COLUMNS} empty=${empty} />
    <//>
  `;
  return html`<${ListAndForm} list=${list} form=${html`<${Import} />`} />`;
}

const imported = ({ vocabulary }, created) => html`
  ${created ? "Imported as " : "It was there already, as "}
  <${VersionLink} reference=${vocabulary} />.
`;

const Import = () => html`
  <${UploadCard} title="Import a vocabulary" submit="Import" done=${imported}
    formats="tokenizer.json and its config, vocab.json and merges.txt, a .tiktoken, or an export"
    target=${(name, options) => [path`vocabularies/${name}/import`, options]}>
    <${Select} label="Split" name="split" options=${SPLITS}
      hint="A rank file other than OpenAI's four needs one." />
    <${Field} label="Special tokens" name="special_tokens" placeholder=${'["<|end|>"]'}
      hint="JSON, for a rank file or a vocab.json." />
  <//>
`;
