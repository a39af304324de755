import { post } from "../lib/api.js";
import { html } from "../lib/html.js";
import { TYPING_MS, useAnswer } from "../lib/requests.js";
import { useView } from "../lib/view.js";
import { Button, Check, TextArea } from "../widgets/controls.js";
import {
  chosenAmong,
  MOST_COMPARED,
  VocabularyChooser,
  WithVocabularies,
} from "../widgets/vocabularies.js";
import { Column } from "./column.js";
import { NextToken } from "./next-token.js";
import { OPENING_TEXT, PRESETS } from "./presets.js";

// `token` is the selected one's column and index, as in 0.12.
const DEFAULTS = { text: OPENING_TEXT, vocabulary: [], token: "", ids: "true" };

export const TokenizePage = () =>
  html`<${WithVocabularies}>${(stored) => html`<${Tokenize} stored=${stored} />`}<//>`;

function Tokenize({ stored }) {
  const [view, update] = useView(DEFAULTS);
  const { text } = view;
  const chosen = chosenAmong(stored, view.vocabulary, MOST_COMPARED);
  const [selectedColumn, selected] = view.token.split(".");
  // Naming the vocabularies keeps a link's meaning when the registry grows.
  const change = (changes) => update({ vocabulary: chosen, token: "", ...changes });
  const select = (column, index) =>
    change(index === undefined ? {} : { token: `${column}.${index}` });
  const preset = PRESETS.find((each) => each.text === text);

  return html`
    <div class="card stack">
      <${TextArea} label="Text" rows="3" value=${text}
        onValue=${(typed) => change({ text: typed })} />
      <div class="row" role="group" aria-label="Presets">
        ${PRESETS.map((each) => html`
          <${Button} kind="pill" aria-pressed=${each === preset}
            onClick=${() => change({ text: each.text })}>${each.name}<//>
        `)}
      </div>
      ${preset && html`<p class="muted">${preset.lesson}</p>`}
    </div>
    <${VocabularyChooser} stored=${stored} chosen=${chosen}
      onValue=${(vocabulary) => change({ vocabulary })} />
    <div class="columns">
      ${chosen.map((vocabulary, column) => html`
        <${Column} key="${column} ${vocabulary}" vocabulary=${vocabulary} text=${text}
          ids=${view.ids === "true"}
          selected=${selectedColumn === String(column) ? Number(selected) : undefined}
          onSelect=${(index) => select(column, index)} />
      `)}
    </div>
    <div class="row spread">
      <${Verdict} vocabularies=${chosen} text=${text} />
      <${Check} label="Show ids" checked=${view.ids === "true"}
        onValue=${(ids) => update({ ids })} />
    </div>
    <${NextToken} text=${text} vocabularies=${chosen} />
  `;
}

/** Any error is left to the column that it belongs to. */
function Verdict({ vocabularies, text }) {
  const { data, loading } = useAnswer(
    (signal) => (vocabularies.length > 1 ? post("compare", { vocabularies, text }, signal) : null),
    [vocabularies, text],
    { delay: TYPING_MS },
  );
  return html`<p class="muted" aria-busy=${loading}>${data?.reason}</p>`;
}
