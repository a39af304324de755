// A text cut into chunks of at most a number of tokens.

import { Check, NumberField, Select, TextArea } from "../forms/fields.js";
import { reader } from "../forms/reading.js";
import { FieldScope } from "../forms/scope.js";
import { post } from "../lib/api.js";
import { count, plural } from "../lib/format.js";
import { html } from "../lib/html.js";
import { fieldsOf } from "../lib/openapi.js";
import { TYPING_MS, useAnswer } from "../lib/requests.js";
import { useView } from "../lib/view.js";
import { hue } from "../tokens/strip.js";
import { Answered } from "../widgets/feedback.js";
import { Card } from "../widgets/layout.js";
import { useFirstOf } from "../widgets/table.js";
import { useChosenVocabularies, VocabularySelect } from "../widgets/vocabularies.js";
import { OPENING_TEXT } from "./presets.js";

const DEFAULTS = {
  text: OPENING_TEXT,
  max_tokens: "64",
  overlap: "0",
  structure: "text",
  language: "",
  add_special: "true",
};
const STRUCTURES = { text: "Plain text", markdown: "Markdown", code: "Code" };

const MESSAGES = {
  grapheme_too_large: ({ value }) =>
    `One character of the text takes ${plural(value, "token")}, more than a chunk has room for.`,
  structure_too_slow: () => "The text's structure takes too long to read. Read it as plain text.",
};

function requestFor(view, vocabulary) {
  const read = reader(view);
  return {
    vocabulary,
    text: view.text,
    max_tokens: read.integer("max_tokens", { required: true, least: 1 }),
    overlap: read.integer("overlap"),
    add_special: view.add_special === "true",
    structure: view.structure,
    language: view.structure === "code" ? read.choice("language") : undefined,
  };
}

export function Chunks({ stored }) {
  const [view, update] = useView(DEFAULTS);
  const [vocabulary, ...others] = useChosenVocabularies(stored);
  const answer = useAnswer(
    (signal) => post("chunk", requestFor(view, vocabulary), signal),
    [view, vocabulary],
    { delay: TYPING_MS },
  );
  const { structure, language } = fieldsOf("post /chunk");
  const total = answer.data && plural(answer.data.chunks.length, "chunk");

  return html`
    <${FieldScope} values=${view} update=${update} errors=${[answer.error]} messages=${MESSAGES}>
      <div class="card beside reversed">
        <div class="stack"><${TextArea} name="text" rows="7" /></div>
        <div class="stack">
          <${VocabularySelect} label="Vocabulary" stored=${stored} value=${vocabulary}
            onValue=${(chosen) => update({ vocabulary: [chosen, ...others] })} />
          <div class="fields">
            <${NumberField} name="max_tokens" label="Tokens in a chunk" />
            <${NumberField} name="overlap" />
          </div>
          <div class="fields">
            <${Select} name="structure" label="Read as"
              options=${structure.enum.map((each) => [each, STRUCTURES[each] ?? each])} />
            ${view.structure === "code" && html`
              <${Select} name="language" options=${language.enum} />
            `}
          </div>
          <${Check} name="add_special" label="Leave room for BOS and EOS" />
        </div>
      </div>
      <${Card} title="Chunks" aside=${html`<span class="muted">${total}</span>`}>
        <${Answered} answer=${answer}>${({ chunks }) => html`<${List} chunks=${chunks} />`}<//>
      <//>
    <//>
  `;
}

function List({ chunks }) {
  const [shown, more] = useFirstOf(chunks, "chunks");
  if (!chunks.length) return html`<p class="muted">There are no chunks. Type something.</p>`;
  return html`
    <ol class="chunks">
      ${shown.map((chunk, index) => html`
        <${Chunk} ...${chunk} index=${index} endBefore=${chunks[index - 1]?.end ?? 0} />
      `)}
    </ol>
    ${more}
  `;
}

function Chunk({ text, start, count: tokens, path = [], index, endBefore }) {
  const characters = [...text];
  const repeated = characters.splice(0, Math.max(0, endBefore - start)).join("");
  const mark = repeated && html`<mark title="Repeated from the chunk before">${repeated}</mark>`;
  return html`
    <li class=${hue(index)}>
      <small class="muted">
        ${[`Chunk ${count(index + 1)}`, plural(tokens, "token")].join(" · ")}
        ${path.length > 0 && html` · <bdi class="path">${path.join(" › ")}</bdi>`}
      </small>
      <p dir="auto">${mark}${characters.join("")}</p>
    </li>
  `;
}
