import { Select } from "../../forms/fields.js";
import { Form, useDraft } from "../../forms/form.js";
import { fetchFile, get, getAll, path, remove, saveFile } from "../../lib/api.js";
import { authorship, count, percent } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { fieldsOf } from "../../lib/openapi.js";
import { useAnswer, useStored } from "../../lib/requests.js";
import { can } from "../../lib/session.js";
import { go, linkTo } from "../../lib/view.js";
import { tokenizeLink } from "../../tokenize/link.js";
import { TextChip } from "../../tokens/spelling.js";
import { DeleteButton } from "../../widgets/confirm.js";
import { Answered, Warnings } from "../../widgets/feedback.js";
import { Card, Disclosure, Facts, Figures } from "../../widgets/layout.js";
import { stopReason } from "../../widgets/stop-reason.js";
import {
  AliasBadges,
  CorpusLink,
  JobLink,
  settingsOf,
  VersionLink,
  versionLink,
} from "../parts.js";
import { Aliases, getAliases } from "./aliases.js";
import { Diff } from "./diff.js";
import { Compression, Contents } from "./ledger.js";
import { Portability } from "./portability.js";

const FORMATS = {
  huggingface: "transformers (zip)",
  tokenizer_json: "tokenizer.json",
  gpt2: "GPT-2 (zip)",
  gguf: "llama.cpp (GGUF)",
  sentencepiece: "SentencePiece (.model)",
};

export function Version({ reference }) {
  const answer = useStored(
    async (signal) => {
      const version = await get(path`vocabularies/${reference}`, {}, signal);
      const versions = await getAll(path`vocabularies/${version.name}/versions`, signal);
      return { version, versions, aliases: await getAliases(versions, signal) };
    },
    [reference],
  );

  return html`
    <${Answered} answer=${answer}>${({ version, versions, aliases }) => html`
      <div class="beside reversed version">
        <${Provenance} version=${version} />
        <div class="stack loose">
          <${Versions} versions=${versions} current=${version} />
          <${Aliases} aliases=${aliases} current=${version} />
          <${Export} reference=${version.vocabulary} />
        </div>
        <div class="stack loose">
          ${can("admin") && version.job && html`<${Compression} version=${version} />`}
          <${Portability} reference=${version.vocabulary} />
          <${Diff} version=${version} versions=${versions} />
          <${Contents} version=${version} />
        </div>
      </div>
    `}<//>
  `;
}

const specialToken = ([text, id]) => [id, html`<${TextChip} text=${text} />`];

async function consequenceOfDeleting({ name, version }) {
  const numbers = (await getAll(path`vocabularies/${name}/versions`)).map((each) => each.version);
  const highestLeft = Math.max(0, ...numbers.filter((number) => number !== version));
  const pinned = "Callers that pin it will get an error. Its number is never used again.";
  if (highestLeft > version) return pinned;
  const instead = highestLeft ? `${name}@${highestLeft} instead` : "an error, as none is left";
  return `Every caller that asks for plain “${name}” will get ${instead}. ${pinned}`;
}

function Provenance({ version }) {
  const { vocabulary, corpora, base, job, stop_reason, options } = version;
  const special = Object.entries(version.special_tokens);
  async function destroy() {
    await remove(path`vocabularies/${vocabulary}`);
    go(linkTo("registry/vocabularies"));
  }
  const actions = html`
    <div class="row">
      <a class="button" href=${tokenizeLink({ vocabulary })}>Tokenize with it</a>
      ${can("admin") && html`
        <${DeleteButton} what=${vocabulary} act=${destroy}
          consequence=${() => consequenceOfDeleting(version)} />
      `}
    </div>
  `;
  const corpus = ({ name, weight, share, digest }) => html`
    <div>
      <${CorpusLink} name=${name} />${weight > 1 ? ` × ${weight} ` : " "}
      ${share != null && `(share ${percent(share)}) `}
      <code class="muted">${digest}</code>
    </div>
  `;

  return html`
    <${Card} title=${vocabulary} aside=${actions}>
      <${Figures} items=${[
        ["Ids", count(version.size)],
        version.merge_count > 0 && ["Merges", count(version.merge_count)],
        ["Mode", version.mode],
        ["Engine", version.engine],
      ]} />
      <${Facts} items=${[
        ["Digest", html`<code>${version.digest}</code>`],
        ["Split", html`<${Split} reference=${vocabulary} />`, "How text is cut into pieces"],
        [job ? "Trained" : "Imported", authorship(version)],
        job && ["Job", html`<${JobLink} id=${job}>${job}<//>`],
        corpora.length > 0 && ["Corpora", corpora.map(corpus)],
        version.engine_reason && ["Not native because", version.engine_reason],
        base && ["Base", html`<${VersionLink} reference=${base} />`],
        stop_reason && ["Stop reason", stopReason(stop_reason)],
      ]} />
      <${Warnings} warnings=${version.warnings} />
      ${options && html`
        <${Disclosure} summary="Training options"><${Facts} items=${settingsOf(options)} /><//>
      `}
      ${special.length > 0 && html`
        <${Disclosure} summary="Special tokens (${special.length})">
          <${Facts} items=${special.map(specialToken)} />
        <//>
      `}
    <//>
  `;
}

/** A request of its own, since the server must load the vocabulary to answer it. */
function Split({ reference }) {
  const route = path`vocabularies/${reference}/split`;
  const answer = useAnswer((signal) => get(route, {}, signal), [route]);
  const step = (name, index) => [index > 0 && ", then ", html`<code>${name}</code>`];
  return html`<${Answered} answer=${answer}>${({ steps }) => html`<p>${steps.map(step)}</p>`}<//>`;
}

const Versions = ({ versions, current }) => html`
  <${Card} title="Versions">
    <ul class="versions">
      ${versions.toSorted((a, b) => b.version - a.version).map((each) => html`
        <li>
          <a href=${versionLink(each.vocabulary)}
            aria-current=${each.version === current.version}>${each.vocabulary}</a>
          <${AliasBadges} ...${each} />
          <small class="muted">${count(each.size)} ids · ${authorship(each)}</small>
        </li>
      `)}
    </ul>
  <//>
`;

function Export({ reference }) {
  const { format } = fieldsOf("get /vocabularies/{ref}/export");
  const draft = useDraft("export", { format: format.default });
  const download = async (query) =>
    saveFile(await fetchFile(path`vocabularies/${reference}/export`, query));
  return html`
    <${Card} title="Export">
      <${Form} draft=${draft} act=${download} submit="Download" layout="inline-form"
        about=${reference}>
        <${Select} name="format" options=${format.enum.map((f) => [f, FORMATS[f] ?? f])} />
      <//>
    <//>
  `;
}
