import { path, remove } from "../lib/api.js";
import { authorship, count } from "../lib/format.js";
import { html } from "../lib/html.js";
import { can } from "../lib/session.js";
import { tokenizeLink } from "../tokenize/link.js";
import { DeleteButton } from "../widgets/confirm.js";
import { Card } from "../widgets/layout.js";
import { PagedTable } from "../widgets/table.js";
import { CorpusLink, FITTING_LINK, VersionLink } from "./parts.js";

const tryIt = ({ name, vocabulary }) =>
  can("writer") ? html`<a href=${tokenizeLink({ vocabulary, model: name })}>${name}</a>` : name;

const deleteIt = ({ name }) => html`
  <${DeleteButton} what=${name} act=${() => remove(path`bigram-models/${name}`)}
    consequence="Its counts are deleted permanently. Its vocabulary and corpus stay." />
`;

export function Bigrams() {
  const columns = [
    { title: "Name", cell: tryIt },
    { title: "Vocabulary", cell: (row) => html`<${VersionLink} reference=${row.vocabulary} />` },
    { title: "Corpus", cell: (row) => html`<${CorpusLink} name=${row.corpus} />` },
    { title: "Pairs", kind: "number minor", cell: (row) => count(row.pairs) },
    { title: "Added", kind: "muted nowrap minor", cell: authorship },
    can("admin") && { title: "Actions", kind: "actions", cell: deleteIt },
  ];
  const fit = html`<a class="button" href=${FITTING_LINK}>Fit one</a>`;

  return html`
    <${Card} title="Bigram models" aside=${can("writer") && fit}>
      <${PagedTable} label="Bigram models" route="bigram-models" columns=${columns}
        empty="There is none yet. A bigram model counts which token follows which in a corpus." />
    <//>
  `;
}
