// A chat as a vocabulary's template writes it: its tokens by message, and which are trained on.

import { Check, TextArea } from "../forms/fields.js";
import { faultAt, reader } from "../forms/reading.js";
import { FieldScope } from "../forms/scope.js";
import { post } from "../lib/api.js";
import { alternatives, count, percent, plural, quoted } from "../lib/format.js";
import { html } from "../lib/html.js";
import { TYPING_MS, useAnswer } from "../lib/requests.js";
import { useView } from "../lib/view.js";
import { placed, tokensById } from "../tokens/lookup.js";
import { TokenStrip } from "../tokens/strip.js";
import { Answered, Warnings } from "../widgets/feedback.js";
import { Card, Figures } from "../widgets/layout.js";
import { useFirstOf } from "../widgets/table.js";
import { useChosenVocabularies, VocabularySelect } from "../widgets/vocabularies.js";
import { OPENING_CHAT } from "./presets.js";

const DEFAULTS = {
  chat: OPENING_CHAT,
  assistant_mask: "true",
  add_generation_prompt: "",
  parse_special: "",
  ids: "true",
};
const CHAT_KEYS = ["messages", "tools", "chat_template_kwargs"];
const PARTS_AT_FIRST = 50;

const MESSAGES = {
  mask_uncertain: () =>
    `This template does not show where each message lies. To see the tokens, untick “Mark messages
    and trained tokens”.`,
  no_chat_template: () =>
    `This vocabulary has no chat template. Choose another, or import it with its
    tokenizer_config.json or chat_template.jinja. For a provider's model, use Request.`,
};

/** The chat's `messages`, and the JSON `text` of an object that holds them. */
function readChat(view) {
  const read = reader(view);
  const typed = read.text("chat", { required: "Paste a chat's messages, as JSON." });
  const chat = read.json("chat");
  if (Array.isArray(chat)) return { messages: chat, text: `{"messages": ${typed}}` };
  if (!chat?.messages) {
    throw faultAt("chat", "A chat is a list of messages, or an object with “messages”.");
  }
  const other = Object.keys(chat).find((key) => !CHAT_KEYS.includes(key));
  if (other !== undefined) {
    const allowed = alternatives(CHAT_KEYS.map(quoted));
    throw faultAt("chat", `Remove ${quoted(other)}. A chat's keys may be ${allowed}.`);
  }
  return { messages: chat.messages, text: typed };
}

async function encode(view, vocabulary, signal) {
  const { messages, text } = readChat(view);
  const options = JSON.stringify({
    vocabulary,
    assistant_mask: view.assistant_mask === "true",
    add_generation_prompt: view.add_generation_prompt === "true",
    parse_special: view.parse_special === "true",
  });
  // The chat goes as typed. Writing it again could change a number or reorder a tool's keys.
  const encoded = await post("encode", `${text.slice(0, -1)}, ${options.slice(1)}`, signal);
  const known = await tokensById(encoded.vocabulary, encoded.ids, signal);
  const tokens = encoded.ids.map((id, index) => ({
    ...known.get(id),
    trained: encoded.assistant_mask?.[index] === 1,
  }));
  return { ...encoded, tokens, parts: partsOf(encoded, messages) };
}

/** Each message's span, and what the template writes between them, as `{name, start, end}`. */
function partsOf({ ids, message_spans: spans }, messages) {
  if (!spans) return [{ name: "The prompt", start: 0, end: ids.length }];
  const ofTemplate = (start = 0, end = ids.length) => ({ name: "From the template", start, end });
  const parts = spans.flatMap(({ message, start, end }, index) => [
    ofTemplate(spans[index - 1]?.end, start),
    { name: `${message + 1}. ${messages[message].role}`, start, end },
  ]);
  return [...parts, ofTemplate(spans.at(-1)?.end)].filter(({ start, end }) => start < end);
}

export function Chat({ stored }) {
  const [view, update] = useView(DEFAULTS);
  const [vocabulary, ...others] = useChosenVocabularies(stored);
  const { ids, ...asked } = view;
  const answer = useAnswer((signal) => encode(asked, vocabulary, signal), [asked, vocabulary], {
    delay: 2 * TYPING_MS,
  });

  return html`
    <${FieldScope} values=${view} update=${update} errors=${[answer.error]} messages=${MESSAGES}>
      <div class="columns top">
        <div class="card stack">
          <${TextArea} name="chat" rows="12" class="json" dir="ltr"
            claims=${CHAT_KEYS.map((key) => `/${key}`)}
            hint="A list of messages, or an object with “messages” and “tools”." />
          <${VocabularySelect} label="Vocabulary" stored=${stored} value=${vocabulary}
            onValue=${(chosen) => update({ vocabulary: [chosen, ...others] })} />
          <${Check} name="assistant_mask" label="Mark messages and trained tokens" />
          <${Check} name="add_generation_prompt" label="End by opening the assistant's turn" />
          <${Check} name="parse_special" />
          <${Check} name="ids" label="Show ids" />
        </div>
        <${Card} title="The chat's tokens">
          <${Answered} answer=${answer}>
            ${(encoded) => html`<${Encoded} ...${encoded} showsIds=${ids === "true"} />`}
          <//>
        <//>
      </div>
    <//>
  `;
}

const countTrained = (tokens) => tokens.filter(({ trained }) => trained).length;

function Encoded({ tokens, parts, assistant_mask, warnings, showsIds }) {
  const [shown, more] = useFirstOf(parts, "parts", PARTS_AT_FIRST);
  const trained = countTrained(tokens);
  return html`
    <${Figures} items=${[
      ["Tokens", count(tokens.length)],
      assistant_mask && ["Trained", count(trained), "Tokens that the model would have generated"],
      trained > 0 && ["Share trained", percent(trained / tokens.length)],
    ]} />
    <${Warnings} warnings=${warnings} />
    <ol class="stack">
      ${shown.map(({ name, start, end }) => html`
        <${Part} name=${name} tokens=${tokens.slice(start, end)} ids=${showsIds} />
      `)}
    </ol>
    ${more}
  `;
}

function Part({ name, tokens, ids }) {
  const trained = countTrained(tokens);
  return html`
    <li>
      <small class="muted">
        <bdi>${name}</bdi> · ${plural(tokens.length, "token")}
        ${trained > 0 && html` · <span class="token trained">${count(trained)} trained</span>`}
      </small>
      <${TokenStrip} label=${name} ...${placed(tokens)} ids=${ids}
        look=${(token) => (token.trained ? "trained" : "")} />
    </li>
  `;
}
