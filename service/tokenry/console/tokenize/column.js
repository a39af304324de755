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

/** One vocabulary's tokens and figures. */
export function Column({ vocabulary, text, ...strip }) {
  const useTyped = (ask) => useAnswer(ask, [text], { delay: TYPING_MS });
  // Asked apart, so that a text too long to explain is still counted.
  const measured = useTyped((signal) =>
    post("compare", { vocabularies: [vocabulary], text }, signal),
  );
  const explained = useTyped(async (signal) => ({
    text,
    ...(await post("explain", { vocabulary, text }, signal)),
  }));
  const measures = measured.data?.results[0];

  return html`
    <${Card} title=${measures?.vocabulary ?? vocabulary}>
      ${!(measured.error && explained.error) && html`
        <${Answered} answer=${measured}>${() => html`<${Measures} ...${measures} />`}<//>
      `}
      <${Answered} answer=${explained}>
        ${(explanation) => html`<${Tokens} explanation=${explanation} ...${strip} />`}
      <//>
    <//>
  `;
}

function Measures(measures) {
  const unknown = measures.unknown_fragments;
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

function Tokens({ explanation, ids, selected, onSelect }) {
  const { text, tokens, warnings } = explanation;
  if (!tokens.length) return html`<p class="muted">There are no tokens yet. Type something.</p>`;
  const covers = (warning, token) => token.start < warning.end && token.end > warning.start;
  // The warning places only the first unknown token.
  const lost = warnings.find(({ code }) => code === "unknown_tokens");
  const unknown = lost && tokens.findLast((token) => covers(lost, token));
  const isWarned = (token) =>
    token.id === unknown?.id || warnings.some((warning) => covers(warning, token));
  function close({ target }) {
    target.closest(".card").querySelector(".token[aria-pressed=true]")?.focus();
    onSelect();
  }

  return html`
    <${TokenStrip} label="Tokens" text=${text} tokens=${tokens} ids=${ids} selected=${selected}
      onSelect=${onSelect}
      look=${(token, index) => hue(index) + (isWarned(token) ? " warned" : "")} />
    <${Warnings} warnings=${warnings} />
    ${tokens[selected] && html`
      <${TokenDetail} explanation=${explanation} index=${selected} onClose=${close} />
    `}
  `;
}
