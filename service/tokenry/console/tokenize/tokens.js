// A text, and its tokens in up to three vocabularies.

import { Check, TextArea } from "../forms/fields.js";
import { useDraft } from "../forms/form.js";
import { FieldScope } from "../forms/scope.js";
import { post } from "../lib/api.js";
import { count, quoted } from "../lib/format.js";
import { html } from "../lib/html.js";
import { TYPING_MS, useAnswer } from "../lib/requests.js";
import { addHistoryEntry, useView } from "../lib/view.js";
import { Button } from "../widgets/controls.js";
import { useChosenVocabularies, VocabularyChooser } from "../widgets/vocabularies.js";
import { Column } from "./column.js";
import { NextToken } from "./next-token.js";
import { OPENING_TEXT, PRESETS } from "./presets.js";

// `token` is the selected token's column and index, as in 0.12.
const DEFAULTS = { text: OPENING_TEXT, token: "", ids: "true", parse_special: "" };

const textsOf = (tokens) => tokens.map(({ text }) => quoted(text)).join(", ");

// A warning's parameters are its `examples`, and the text that it is `about`.
const MESSAGES = {
  partial_word: ({ about, examples }) =>
    `The text ends in ${quoted(about)}, which is the start of a single token: ${textsOf(examples)}.
    A model has seldom seen that word cut here. End the text before the word, or after all of it.`,
  special_token_text: ({ examples }) =>
    `The text spells a special token (${textsOf(examples)}), and was encoded as ordinary text.
    Tick “Read special tokens” if you mean the token.`,
  text_too_long: ({ limit }) =>
    limit && `Tokens are shown for up to ${count(limit)} bytes. Shorten the text to see them.`,
  trailing_space: ({ examples }) =>
    `The text ends in a space, which this vocabulary joins to what follows, as in
    ${textsOf(examples)}. A model has seldom seen a text go on from here. Leave it out.`,
  unknown_tokens: ({ about }) =>
    `The vocabulary has no token for some of the text, such as ${quoted(about)}. That text is lost
    to the model and to decoding. A byte-level vocabulary has no unknowns.`,
};

export function Tokens({ stored }) {
  const [view, update] = useView(DEFAULTS);
  const { text } = view;
  const chosen = useChosenVocabularies(stored);
  const [selectedColumn, selected] = view.token.split(".");
  const change = (changes) => update({ token: "", ...changes });
  const select = (column, index) =>
    change(index === undefined ? {} : { token: `${column}.${index}` });
  const parseSpecial = view.parse_special === "true";

  return html`
    <${FieldScope} values=${view} update=${change} errors=${[]} messages=${MESSAGES}>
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

/** Each text that a preset replaces can be had again by Back, by undo, or from "Your text". */
function Presets({ text }) {
  const replaced = useDraft("replaced texts", { texts: [] });
  const { texts } = replaced.values;
  const preset = PRESETS.find((each) => each.text === text);

  function replaceWith(next, { currentTarget: button }) {
    if (next === text) return;
    const isNew = !preset && ![OPENING_TEXT, "", ...texts].includes(text);
    if (isNew) replaced.update({ texts: [...texts, text] });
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
      ${texts.map((each, index) => html`
        <${Button} kind="pill" aria-pressed=${each === text} title=${quoted(each)}
          onClick=${(event) => replaceWith(each, event)}>Your text ${index > 0 && index + 1}<//>
      `)}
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
