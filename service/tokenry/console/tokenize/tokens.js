// A text, and its tokens in up to three vocabularies.

import { Check, TextArea } from "../forms/fields.js";
import { useDraft } from "../forms/form.js";
import { FieldScope } from "../forms/scope.js";
import { post } from "../lib/api.js";
import { html } from "../lib/html.js";
import { TYPING_MS, useAnswer } from "../lib/requests.js";
import { addHistoryEntry, useView } from "../lib/view.js";
import { Button } from "../widgets/controls.js";
import { chosenAmong, MOST_COMPARED, VocabularyChooser } from "../widgets/vocabularies.js";
import { Column } from "./column.js";
import { NextToken } from "./next-token.js";
import { OPENING_TEXT, PRESETS } from "./presets.js";

// `token` is the selected token's column and index, as in 0.12.
const DEFAULTS = { text: OPENING_TEXT, vocabulary: [], token: "", ids: "true", parse_special: "" };

const ADVICE = {
  special_token_text: () => "Tick “Read special tokens” if you mean the token.",
  text_too_long: () => "Shorten the text to see its tokens.",
};

export function Tokens({ stored }) {
  const [view, update] = useView(DEFAULTS);
  const { text } = view;
  const chosen = chosenAmong(stored, view.vocabulary, MOST_COMPARED);
  const [selectedColumn, selected] = view.token.split(".");
  // With the vocabularies named, a link shows the same ones after the registry has grown.
  const change = (changes) => update({ vocabulary: chosen, token: "", ...changes });
  const select = (column, index) =>
    change(index === undefined ? {} : { token: `${column}.${index}` });
  const parseSpecial = view.parse_special === "true";

  return html`
    <${FieldScope} values=${view} update=${change} errors=${[]} advice=${ADVICE}>
      <div class="card stack">
        <${TextArea} name="text" rows="3" />
        <${Presets} text=${text} />
      </div>
      <${VocabularyChooser} stored=${stored} chosen=${chosen}
        onValue=${(vocabulary) => change({ vocabulary })} />
      <div class="columns">
        ${chosen.map((vocabulary, column) => html`
          <${Column} key="${column} ${vocabulary}" vocabulary=${vocabulary} text=${text}
            parseSpecial=${parseSpecial} ids=${view.ids === "true"}
            selected=${selectedColumn === String(column) ? Number(selected) : undefined}
            onSelect=${(index) => select(column, index)} />
        `)}
      </div>
      <div class="row spread">
        <${Verdict} vocabularies=${parseSpecial ? [] : chosen} text=${text} />
        <div class="row wide">
          <${Check} name="parse_special" />
          <${Check} name="ids" label="Show ids" onValue=${(ids) => update({ ids })} />
        </div>
      </div>
      <${NextToken} text=${text} vocabularies=${chosen} />
    <//>
  `;
}

/** The text that a preset replaces can be had again by Back, by undo, or from "Your text". */
function Presets({ text }) {
  const replaced = useDraft("replaced text");
  const preset = PRESETS.find((each) => each.text === text);

  function replaceWith(next, { currentTarget: button }) {
    if (next === text) return;
    if (!preset && text && text !== OPENING_TEXT) replaced.update({ text });
    addHistoryEntry();
    // Setting the value would empty the browser's undo history. This adds to it.
    const box = button.closest(".card").querySelector("textarea");
    box.focus({ preventScroll: true });
    box.select();
    document.execCommand("insertText", false, next);
    button.focus({ preventScroll: true });
  }

  return html`
    <div class="row" role="group" aria-label="Presets">
      ${PRESETS.map((each) => html`
        <${Button} kind="pill" aria-pressed=${each === preset}
          onClick=${(event) => replaceWith(each.text, event)}>${each.name}<//>
      `)}
      ${preset && replaced.values.text && html`
        <${Button} kind="pill" onClick=${(event) => replaceWith(replaced.values.text, event)}>
          Your text
        <//>
      `}
    </div>
    ${preset && html`<p class="muted">${preset.lesson}</p>`}
  `;
}

/** An error is shown by the column that it belongs to, and not here. */
function Verdict({ vocabularies, text }) {
  const { data, loading } = useAnswer(
    (signal) => (vocabularies.length > 1 ? post("compare", { vocabularies, text }, signal) : null),
    [vocabularies, text],
    { delay: TYPING_MS },
  );
  return html`<p class="muted" aria-busy=${loading}>${data?.reason}</p>`;
}
