// Corpora encoded into token files for training.

import { CheckList, Field, Folded, Select } from "../forms/fields.js";
import { Form, useDraft } from "../forms/form.js";
import { reader } from "../forms/reading.js";
import { optionsOf, readOptions, SchemaFields } from "../forms/schema-fields.js";
import { fetchFile, get, path, post, remove, saveFile } from "../lib/api.js";
import { authorship, bytes, count, percent, plural, quoted } from "../lib/format.js";
import { html } from "../lib/html.js";
import { fieldsOf } from "../lib/openapi.js";
import { useAll, useStored } from "../lib/requests.js";
import { can } from "../lib/session.js";
import { go, linkTo, useView } from "../lib/view.js";
import { TextChip } from "../tokens/spelling.js";
import { DeleteButton } from "../widgets/confirm.js";
import { ActionButton, Button } from "../widgets/controls.js";
import { Answered, Note } from "../widgets/feedback.js";
import { WatchedJob } from "../widgets/job-status.js";
import { Card, Facts, Figures } from "../widgets/layout.js";
import { PagedTable, Table } from "../widgets/table.js";
import { useEveryVersion } from "../widgets/vocabularies.js";
import { CorpusLink, DatasetLink, documentsTitle, ListAndForm, VersionLink } from "./parts.js";

const FORMATS = { megatron: "Megatron", llmc: "llm.c", npy: "NumPy", parquet: "Parquet" };
const formatName = (format) => FORMATS[format] ?? format;

const CUSTOM = {
  separator: { description: "The special token between documents. EOS by default." },
  add_bos: { kind: "yesOrNo" },
  on_error: { labels: { "": "Default: fail", fail: "Fail", skip: "Leave it out" } },
  validation_share: { kind: "percent", description: "Of the documents, chosen by their hashes." },
};
const MESSAGES = {
  no_chat_template: () =>
    `It has no chat template to encode chats with. Choose another, or import it with its
    tokenizer_config.json or chat_template.jinja.`,
  unknown_separator: ({ value, choices: [example] }) =>
    `The vocabulary has no ${value ? `special token ${quoted(value)}` : "EOS token"}.
    ${example ? `Enter one such as ${quoted(example)}, or tick` : "Tick"} “No separator”.`,
};

const COLUMNS = [
  { title: "Name", cell: (row) => html`<${DatasetLink} name=${row.name} />` },
  {
    title: "Vocabulary",
    kind: "minor",
    cell: (row) => html`<${VersionLink} reference=${row.vocabulary} />`,
  },
  { title: "Format", cell: (row) => formatName(row.format) },
  { title: "Tokens", kind: "number", cell: (row) => count(row.tokens) },
  { title: "Size", kind: "number", cell: (row) => bytes(row.bytes) },
  { title: "Made", kind: "muted nowrap minor", cell: authorship },
];

export function Datasets() {
  const [{ name }] = useView({ name: "" });
  if (name) return html`<${Dataset} key=${name} name=${name} />`;

  const list = html`
    <${Card} title="Datasets">
      <${PagedTable} label="Datasets" route="datasets" columns=${COLUMNS}
        empty="There is none yet. A dataset is a corpus encoded into token files for training." />
    <//>
  `;
  return html`<${ListAndForm} list=${list} form=${html`<${NewDataset} />`} />`;
}

const asOption = ({ name, kind }) => [name, kind === "chats" ? `${name} (chats)` : name];

function NewDataset() {
  const { last: corpora = [] } = useAll("corpora");
  const fields = fieldsOf("post /datasets");
  const { separator, ...others } = fields;
  const options = optionsOf(
    { separator, no_separator: { type: "boolean" }, ...others },
    { except: ["name", "vocabulary", "corpora", "format"], custom: CUSTOM },
  );

  function make(values) {
    const read = reader(values);
    const request = {
      name: read.newName("name"),
      vocabulary: read.choice("vocabulary"),
      corpora: read.chosen("corpora"),
      format: read.text("format"), // chats need none
    };
    const { no_separator, ...chosen } = readOptions(options, values);
    return post("datasets", { ...request, ...(no_separator && { separator: "" }), ...chosen });
  }
  const watch = (job) => html`
    <${WatchedJob} key=${job.id} id=${job.id}>${(result) => html`<${Made} ...${result} />`}<//>
  `;

  return html`
    <${Card} title="Make a dataset">
      <${Form} draft=${useDraft("dataset")} act=${make} submit="Make dataset" done=${watch}
        messages=${MESSAGES}>
        <${Field} name="name" claims=${["dataset_exists"]} />
        <${Select} name="vocabulary" options=${useEveryVersion()} />
        <${CheckList} name="corpora" options=${corpora.map(asOption)}
          hint="They are written in the order in which you tick them." />
        <${Select} name="format" options=${fields.format.enum.map((f) => [f, formatName(f)])}
          hint="Chats and packed rows are always Parquet." />
        <${Folded} summary="Options"><${SchemaFields} options=${options} /><//>
      <//>
    <//>
  `;
}

/** The job's result does not say what was left out, but the stored dataset does. */
function Made({ dataset, tokens }) {
  const stored = useAll("datasets").data?.find(({ name }) => name === dataset);
  return html`
    <${Note} kind="done" reveal>
      Made <${DatasetLink} name=${dataset} />, with ${plural(tokens, "token")}.
    <//>
    ${stored && html`<${LeftOut} reasons=${stored.left_out} />`}
  `;
}

function Dataset({ name }) {
  const route = path`datasets/${name}`;
  const answer = useStored((signal) => get(route, {}, signal), [route]);
  async function destroy() {
    await remove(route);
    go(linkTo("registry/datasets"));
  }
  const saveManifest = () =>
    saveFile(new File([JSON.stringify(answer.data, null, 2)], `${name}.json`));
  const actions = html`
    <div class="row">
      <${Button} onClick=${saveManifest}>Download manifest<//>
      ${can("admin") && html`
        <${DeleteButton} what=${name} act=${destroy}
          consequence="Its files are deleted, wherever they are. Its corpora stay." />
      `}
    </div>
  `;
  const download = (file) => html`
    <${ActionButton} aria-label="Download ${file.name}"
      act=${async () => saveFile(await fetchFile(route + path`/files/${file.name}`))}>Download<//>
  `;
  const columns = [
    { title: "File", kind: "name", cell: (file) => file.name },
    { title: "Split", kind: "minor", cell: (file) => file.split },
    { title: "Tokens", kind: "number minor", cell: (file) => count(file.tokens || null) },
    { title: "Size", kind: "number", cell: (file) => bytes(file.bytes) },
    can("writer") && { title: "Actions", kind: "actions", cell: download },
  ];

  return html`
    <${Answered} answer=${answer}>${(dataset) => html`
      <${Card} title=${name} aside=${actions}><${Summary} ...${dataset} /><//>
      <${Card} title="Files">
        ${!can("writer") && html`
          <p class="muted">The files decode to text, so downloading takes a writer's key.</p>
        `}
        <${Table} label="Files" columns=${columns} rows=${dataset.files} />
      <//>
    `}<//>
  `;
}

const because = (reason) =>
  reason === "too_long" ? "as too long" : html`for the error <code>${reason}</code>`;

const LeftOut = ({ reasons }) =>
  reasons.map(({ reason, count: number, first_document }) => html`
    <${Note} kind="warning">
      Left out ${count(number)} ${because(reason)}.
      ${" "}The first has the index ${count(first_document)}.
    <//>
  `);

const spread = ({ median, p90, p99, max }) =>
  `Median ${count(median)} · 90% ${count(p90)} · 99% ${count(p99)} · longest ${count(max)}`;

const Summary = ({ vocabulary, corpora, separator, destination, ...dataset }) => html`
  <${Figures} items=${[
    ["Tokens", count(dataset.tokens)],
    dataset.kind === "chats" && ["Trained tokens", count(dataset.trained_tokens)],
    [documentsTitle(dataset), count(dataset.documents)],
    dataset.pack_to && ["Rows", count(dataset.rows)],
    ["Size", bytes(dataset.bytes)],
    ["Format", `${formatName(dataset.format)}, ${dataset.dtype}`],
  ]} />
  <${LeftOut} reasons=${dataset.left_out} />
  <${Facts} items=${[
    ["Vocabulary", html`<${VersionLink} reference=${vocabulary} />`],
    ["Corpora", corpora.map(({ name }) => html`<div><${CorpusLink} name=${name} /></div>`)],
    ["Separator", separator ? html`<${TextChip} text=${separator} />` : "None"],
    dataset.add_bos && ["Add BOS", "Yes"],
    dataset.lengths && ["Lengths", spread(dataset.lengths), "In tokens, with two percentiles"],
    dataset.max_tokens && ["Most tokens", count(dataset.max_tokens)],
    dataset.pack_to && ["Packed into rows of", plural(dataset.pack_to, "token")],
    dataset.validation_share > 0 && ["Validation share", percent(dataset.validation_share)],
    destination && ["Destination", html`<code>${destination}</code>`],
    ["Made", authorship(dataset)],
  ]} />
`;
