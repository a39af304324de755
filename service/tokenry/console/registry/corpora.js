import { get, path, remove } from "../lib/api.js";
import { authorship, bytes, count, plural } from "../lib/format.js";
import { html } from "../lib/html.js";
import { useStored } from "../lib/requests.js";
import { can } from "../lib/session.js";
import { go, linkTo, useView } from "../lib/view.js";
import { DeleteButton } from "../widgets/confirm.js";
import { Check, Field, Select } from "../widgets/controls.js";
import { Answered, Warnings } from "../widgets/feedback.js";
import { Badge, Card, Facts, Figures } from "../widgets/layout.js";
import { PagedTable } from "../widgets/table.js";
import { CorpusLink, ListAndForm } from "./parts.js";
import { UploadCard } from "./upload.js";

const SHOWN_CHARACTERS = 400;

const parallelBadge = () => html`<${Badge}>parallel<//>`;

const COLUMNS = [
  {
    title: "Name",
    cell: (row) => html`<${CorpusLink} name=${row.name} /> ${row.parallel && parallelBadge()}`,
  },
  { title: "Documents", kind: "number", cell: (row) => count(row.document_count) },
  { title: "Size", kind: "number", cell: (row) => bytes(row.bytes) },
  { title: "Languages", kind: "number minor", cell: (row) => count(row.languages.length || null) },
  { title: "Added", kind: "muted nowrap minor", cell: authorship },
];

const DOCUMENT_COLUMNS = [
  { title: "Index", kind: "muted minor", cell: (row) => count(row.index) },
  { title: "Language", cell: (row) => row.language },
  {
    title: "Text",
    kind: "prose",
    cell: ({ text }) => html`<p dir="auto" class="document">${start(text)}</p>`,
  },
];

const start = (text) =>
  text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS).toWellFormed()}…` : text;

const trainingLink = (corpus) => linkTo("registry/jobs", { corpus });

export function Corpora() {
  const [{ name }] = useView({ name: "" });
  if (name) return html`<${Corpus} key=${name} name=${name} />`;

  const list = html`
    <${Card} title="Corpora">
      <${PagedTable} label="Corpora" route="corpora" columns=${COLUMNS}
        empty="There is none yet." />
    <//>
  `;
  return html`<${ListAndForm} list=${list} form=${html`<${Upload} />`} />`;
}

const uploaded = ({ name, document_count }, created) => html`
  ${created ? "Stored as " : "It was there already, as "}<${CorpusLink} name=${name} />
  ${`, with ${plural(document_count, "document")}. `}<a href=${trainingLink(name)}>Train on it</a>
`;

const Upload = () => html`
  <${UploadCard} title="Upload a corpus" submit="Upload" done=${uploaded}
    formats="Plain text, JSON Lines, CSV, TSV or xlsx, gzipped or not"
    target=${(name, options) => ["corpora", { name, ...options }]}>
    <${Check} label="Parallel: a column or a file for each language" name="parallel" value="true" />
    <${Select} label="In plain text, a document is" name="document_per"
      options=${[
        ["", "A file"],
        ["paragraph", "A paragraph"],
        ["line", "A line"],
      ]} />
    <${Field} label="Column or key of the text" name="field" placeholder="text" />
    <div class="fields">
      <${Field} label="Language" name="language" />
      <${Field} label="Charset" name="charset" placeholder="UTF-8" />
    </div>
  <//>
`;

function Corpus({ name }) {
  const route = path`corpora/${name}`;
  const answer = useStored((signal) => get(route, {}, signal), [route]);
  const builtIn = name === "starter";
  async function destroy() {
    await remove(route);
    go(linkTo("registry/corpora"));
  }
  const actions = ({ parallel }) => html`
    <div class="row">
      ${parallel && html`
        <a class="button" href=${linkTo("cost", { corpus: name })}>Price with it</a>
      `}
      ${can("writer") && html`<a class="button" href=${trainingLink(name)}>Train on it</a>`}
      ${can("admin") && !builtIn && html`
        <${DeleteButton} what=${name} act=${destroy}
          consequence="Its documents are gone for good. Vocabularies trained on it stay." />
      `}
    </div>
  `;

  return html`
    <${Answered} answer=${answer}>${(corpus) => html`
      <${Card} title=${name} aside=${actions(corpus)}>
        <${Figures} items=${[
          ["Documents", count(corpus.document_count)],
          ["Size", bytes(corpus.bytes)],
        ]} />
        <${Facts} items=${[
          ["Digest", html`<code>${corpus.digest}</code>`],
          ["Added", authorship(corpus)],
          corpus.languages.length > 0 && ["Languages", corpus.languages.join(", ")],
        ]} />
        <${Warnings} warnings=${corpus.warnings} />
      <//>
      ${(builtIn || can("writer")) && html`
        <${Card} title="Documents">
          <${PagedTable} label="Documents" route="${route}/documents" columns=${DOCUMENT_COLUMNS} />
        <//>
      `}
    `}<//>
  `;
}
