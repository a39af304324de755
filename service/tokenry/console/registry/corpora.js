import { get, path, remove } from "../lib/api.js";
import { authorship, bytes, count, shortened } from "../lib/format.js";
import { html } from "../lib/html.js";
import { useStored } from "../lib/requests.js";
import { can } from "../lib/session.js";
import { go, linkBackTo, linkTo, useView } from "../lib/view.js";
import { tokenizeLink } from "../tokenize/link.js";
import { DeleteButton } from "../widgets/confirm.js";
import { Answered, Warnings } from "../widgets/feedback.js";
import { Badge, Card, Facts, Figures } from "../widgets/layout.js";
import { PagedTable } from "../widgets/table.js";
import { NewCorpus } from "./corpus-forms.js";
import { CorpusLink, documentsTitle, ListAndForm, trainingLink } from "./parts.js";

const SHOWN_CHARACTERS = 400;

const badgesOf = ({ kind, parallel, source }) =>
  [kind === "chats" && "chats", parallel && "parallel", source && "linked"]
    .filter(Boolean)
    .map((text) => html` <${Badge}>${text}<//>`);

const COLUMNS = [
  {
    title: "Name",
    cell: (row) => html`<${CorpusLink} name=${row.name} />${badgesOf(row)}`,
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
    cell: ({ text }) =>
      html`<p dir="auto" class="document">${shortened(text, SHOWN_CHARACTERS)}</p>`,
  },
];

const tokensLink = ({ text, truncated }) =>
  !truncated && html`<a href=${tokenizeLink({ show: "chat", chat: text })}>Tokens</a>`;

const CHAT_COLUMNS = [
  DOCUMENT_COLUMNS[0],
  { ...DOCUMENT_COLUMNS.at(-1), title: "Chat" },
  { title: "Actions", kind: "actions", cell: tokensLink },
];

const FILE_COLUMNS = [
  { title: "File", kind: "prose", cell: (row) => html`<code>${row.url}</code>` },
  { title: "Documents", kind: "number", cell: (row) => count(row.document_count) },
  { title: "Size", kind: "number", cell: (row) => bytes(row.size) },
];

/** Cost as it was left, with this corpus. */
const pricingLink = (corpus) =>
  linkBackTo("cost", { corpus, selected: undefined, sentence: undefined, log: undefined });

export function Corpora() {
  const [{ name }] = useView({ name: "" });
  if (name) return html`<${Corpus} key=${name} name=${name} />`;

  const list = html`
    <${Card} title="Corpora">
      <${PagedTable} label="Corpora" route="corpora" columns=${COLUMNS}
        empty="There is none yet." />
    <//>
  `;
  return html`<${ListAndForm} list=${list} form=${html`<${NewCorpus} />`} />`;
}

function Corpus({ name }) {
  const route = path`corpora/${name}`;
  const answer = useStored((signal) => get(route, {}, signal), [route]);
  const builtIn = name === "starter";
  async function destroy() {
    await remove(route);
    go(linkTo("registry/corpora"));
  }
  const actions = ({ parallel, source }) => html`
    <div class="row">
      ${parallel && html`
        <a class="button" href=${pricingLink(name)}>Price with it</a>
      `}
      ${can("writer") && html`<a class="button" href=${trainingLink(name)}>Train on it</a>`}
      ${can("admin") && !builtIn && html`
        <${DeleteButton} what=${name} act=${destroy}
          consequence=${source
            ? "The link is deleted. Its files, and vocabularies trained on it, stay."
            : "Its documents are deleted permanently. Vocabularies trained on it stay."} />
      `}
    </div>
  `;

  return html`
    <${Answered} answer=${answer}>${(corpus) => html`
      <${Card} title=${name} aside=${actions(corpus)}>
        <${Figures} items=${[
          [documentsTitle(corpus), count(corpus.document_count)],
          ["Size", bytes(corpus.bytes)],
        ]} />
        <${Facts} items=${[
          ["Digest", html`<code>${corpus.digest}</code>`],
          ["Added", authorship(corpus)],
          corpus.source && ["Source", html`<code>${corpus.source}</code>`],
          corpus.languages.length > 0 && ["Languages", corpus.languages.join(", ")],
        ]} />
        <${Warnings} warnings=${corpus.warnings} />
      <//>
      ${corpus.source && html`
        <${Card} title="Files">
          <${PagedTable} label="Files" route="${route}/files" columns=${FILE_COLUMNS} />
        <//>
      `}
      ${!corpus.source && (builtIn || can("writer")) && html`
        <${Card} title=${documentsTitle(corpus)}>
          <${PagedTable} label=${documentsTitle(corpus)} route="${route}/documents"
            columns=${corpus.kind === "chats" ? CHAT_COLUMNS : DOCUMENT_COLUMNS} />
        <//>
      `}
    `}<//>
  `;
}
