// The two ways to add a corpus: upload its files, or link them where they are stored.

import { Choice, Field, Folded } from "../forms/fields.js";
import { Form, useDraft } from "../forms/form.js";
import { reader } from "../forms/reading.js";
import { optionsOf, readOptions, SchemaFields } from "../forms/schema-fields.js";
import { UploadForm } from "../forms/upload.js";
import { post } from "../lib/api.js";
import { plural } from "../lib/format.js";
import { html } from "../lib/html.js";
import { fieldsOf } from "../lib/openapi.js";
import { useView } from "../lib/view.js";
import { Note } from "../widgets/feedback.js";
import { WatchedJob } from "../widgets/job-status.js";
import { Card } from "../widgets/layout.js";
import { CorpusLink, trainingLink } from "./parts.js";

const WAYS = { upload: "Upload files", link: "Link files" };
const CUSTOM = {
  document_per: {
    description: "",
    labels: { "": "Default: a file", file: "A file", paragraph: "A paragraph", line: "A line" },
  },
  parallel: { kind: "boolean" },
};

const readingOptions = (...others) =>
  optionsOf(fieldsOf("post /corpora"), {
    except: ["name", "documents", "chats", "source", ...others],
    custom: CUSTOM,
  });

const TrainOnIt = ({ name }) => html`<a href=${trainingLink(name)}>Train on it</a>`;

export function NewCorpus() {
  const [{ way }, update] = useView({ way: "upload" });
  return html`
    <${Card} title="Add a corpus">
      <${Choice} label="From" options=${WAYS} value=${way} onValue=${(way) => update({ way })} />
      ${way === "link" ? html`<${LinkCorpus} />` : html`<${UploadCorpus} />`}
    <//>
  `;
}

/** With `translations`, the corpus is parallel. */
export function UploadCorpus({ translations, onStored }) {
  const done = ({ name, kind, document_count }, created) => html`
    ${created ? "Stored as " : "It was there already, as "}<${CorpusLink} name=${name} />
    ${`, with ${plural(document_count, kind === "chats" ? "chat" : "document")}. `}
    ${!translations && html`<${TrainOnIt} name=${name} />`}
  `;
  const form = translations
    ? {
        id: "translations",
        formats: "CSV or xlsx with a column for each language, or a text file for each",
        options: readingOptions("parallel", "language", "field", "document_per"),
      }
    : {
        id: "corpus",
        formats: "Text, JSON Lines, CSV, xlsx or Parquet, compressed or archived. Chats too.",
        options: readingOptions(),
      };
  const prepare = (name, options, files) => [
    "corpora",
    { name, parallel: translations, ...options },
    files,
  ];
  return html`<${UploadForm} submit="Upload" ...${{ ...form, prepare, onStored, done }} />`;
}

function LinkCorpus() {
  const options = readingOptions("parallel");
  function link(values) {
    const read = reader(values);
    const request = { name: read.newName("name"), source: read.text("source", { required: true }) };
    return post("corpora", { ...request, ...readOptions(options, values) });
  }
  const watch = (job) => html`
    <${WatchedJob} key=${job.id} id=${job.id}>${({ corpus, file_count }) => html`
      <${Note} kind="done" reveal>
        Linked ${plural(file_count, "file")} as <${CorpusLink} name=${corpus} />.
        ${" "}<${TrainOnIt} name=${corpus} />
      <//>
    `}<//>
  `;
  return html`
    <${Form} draft=${useDraft("link")} act=${link} submit="Link" done=${watch}>
      <${Field} name="name" claims=${["corpus_exists"]} />
      <${Field} name="source" placeholder="s3://bucket/web/*.parquet"
        hint="A file:// or s3:// pattern, in a place that the server's operator has listed." />
      <${Folded} summary="Options"><${SchemaFields} options=${options} /><//>
    <//>
  `;
}
