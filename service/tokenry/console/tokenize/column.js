import { post } from "../lib/api.js";
import { count, coverage, ratio } from "../lib/format.js";
import { html } from "../lib/html.js";
import { TYPING_MS, useAnswer } from "../lib/requests.js";
import { TextChip } from "../tokens/spelling.js";
import { hue, TokenStrip } from "../tokens/strip.js";
import { Answered, Warnings } from "../widgets/feedback.js";
import { Card, Figures } from "../widgets/layout.js";
import { TokenDetail } from "./token-detail.js";

const LISTED_UNKNOWNS = 20;
// With more tokens than this, a warning below them would be out of view.
const FEW_TOKENS = 40;

/** One vocabulary's tokens and figures. */
export function Column({ vocabulary, text, parseSpecial, ...strip }) {
  const useTyped = (ask) => useAnswer(ask, [text, parseSpecial], { delay: TYPING_MS });
  const request = { vocabulary, text, parse_special: parseSpecial };
  // A request of its own, so that a text too long to explain is still counted.
  const measured = useTyped(async (signal) =>
    parseSpecial // /compare reads special tokens as text
      ? post("token-count", request, signal)
      : (await post("compare", { vocabularies: [vocabulary], text }, signal)).results[0],
  );
  const explained = useTyped(async (signal) => ({
    text,
    ...(await post("explain", request, signal)),
  }));
  const measures = measured.data;

  return html`
    <${Card} title=${measures?.vocabulary ?? vocabulary}>
      ${!(measured.error && explained.error) && html`
        <${Answered} answer=${measured}>${() => html`<${Measures} ...${measures} />`}<//>
      `}
      <${Answered} answer=${explained}>
        ${(explanation) => html`<${Explained} explanation=${explanation} ...${strip} />`}
      <//>
    <//>
  `;
}

function Measures(measures) {
  const unknown = measures.unknown_fragments;
  if (!unknown) return html`<${Figures} items=${[["Tokens", count(measures.count)]]} />`;
  const figures = [
    ["Tokens", count(measures.token_count)],
    ["Chars/token", ratio(measures.chars_per_token), "Characters per token"],
    ["Fertility", ratio(measures.fertility), "Tokens per word"],
    ["Coverage", coverage(measures.coverage), "The share of tokens that are not unknown"],
    ["Round trip", measures.round_trip ? "Exact" : "Lossy", "Whether decoding gives the text back"],
  ];
  return html`
    <${Figures} items=${figures} />
    ${unknown.length > 0 && html`
      <div class="row tight" role="group" aria-label="Unknown spellings">
        <small class="muted">Unknown</small>
        ${unknown.slice(0, LISTED_UNKNOWNS).map(({ text }) => html`<${TextChip} text=${text} />`)}
        ${unknown.length > LISTED_UNKNOWNS && html`<small class="muted">and more</small>`}
      </div>
    `}
  `;
}

function Explained({ explanation, ids, selected, onSelect }) {
  const { text, tokens, warnings } = explanation;
  if (!tokens.length) {
    const cause = text ? "This vocabulary drops all of this text." : "Type something.";
    return html`<p class="muted">There are no tokens. ${cause}</p>`;
  }
  const covers = (warning, token) => token.start < warning.end && token.end > warning.start;
  // The warning gives the position of only the first unknown token.
  const lost = warnings.find(({ code }) => code === "unknown_tokens");
  const unknown = lost && tokens.findLast((token) => covers(lost, token));
  const isWarned = (token) =>
    token.id === unknown?.id || warnings.some((warning) => covers(warning, token));
  const notes = warnings.map(({ start, end, examples, ...warning }) => ({
    ...warning,
    parameters: { examples, about: [...text].slice(start, end).join("") },
  }));

  return html`
    ${tokens.length > FEW_TOKENS && html`<${Warnings} warnings=${notes} />`}
    <${TokenStrip} label="Tokens" text=${text} tokens=${tokens} ids=${ids} selected=${selected}
      onSelect=${onSelect}
      look=${(token, index) => hue(index) + (isWarned(token) ? " warned" : "")} />
    ${tokens.length <= FEW_TOKENS && html`<${Warnings} warnings=${notes} />`}
    ${tokens[selected] && html`
      <${TokenDetail} explanation=${explanation} index=${selected} onClose=${() => onSelect()} />
    `}
  `;
}
