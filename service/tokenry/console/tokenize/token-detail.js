import { count, plural, ratio } from "../lib/format.js";
import { useWindowEvent } from "../lib/events.js";
import { html, useLayoutEffect, useRef } from "../lib/html.js";
import { Chip, hexBytes, Merge, visible } from "../tokens/spelling.js";
import { Button } from "../widgets/controls.js";
import { Facts } from "../widgets/layout.js";

/** The merges that built the token at `index`, in order, and whether encoding `skipped` them. */
function mergesBehind({ pieces, steps, skipped_steps }, index) {
  let piece = 0;
  while (index >= pieces[piece].ids.length) index -= pieces[piece++].ids.length;
  const ofPiece = (step) => step.piece === piece;
  const own = steps.filter(ofPiece);
  if (own[0]?.rank === null) return { steps: skipped_steps.filter(ofPiece), skipped: true };

  const histories = pieces[piece].symbols.map(() => []);
  for (const step of own) {
    const [left, right] = histories.slice(step.position, step.position + 2);
    histories.splice(step.position, 2, [...left, ...right, step]);
  }
  return { steps: own.filter((step) => histories[index].includes(step)) };
}

export function TokenDetail({ explanation, index, onClose }) {
  const token = explanation.tokens[index];
  const bytes = hexBytes(token.hex);
  const source = [...explanation.text].slice(token.start, token.end).join("");
  const facts = [
    ["Id", token.id],
    [plural(bytes.length, "byte"), html`<code>${bytes.join(" ")}</code>`],
    token.score != null && ["Score", ratio(token.score), "The token's log probability"],
    source !== token.text && ["In the text", html`<bdi>${visible(source)}</bdi>`],
  ];

  // The panel comes below the tokens. The selected one is scrolled to last, so it stays in view.
  const panel = useRef();
  const selected = () => panel.current.parentNode.querySelector(".token[aria-pressed=true]");
  useLayoutEffect(() => {
    for (const each of [panel.current, selected()]) each?.scrollIntoView({ block: "nearest" });
  }, [index]);

  function close() {
    selected()?.focus();
    onClose();
  }
  useWindowEvent("keydown", ({ key }) => key === "Escape" && close());

  return html`
    <div ref=${panel} class="inset stack token-detail" role="group" aria-label="Selected token"
      tabindex="0">
      <div class="row spread">
        <h3>Selected <${Chip} token=${token} /></h3>
        <${Button} kind="quiet" aria-label="Close" onClick=${close}>✕<//>
      </div>
      <${Facts} items=${facts} />
      ${token.score == null && html`<${Steps} ...${mergesBehind(explanation, index)} />`}
    </div>
  `;
}

function Steps({ steps, skipped }) {
  if (!steps.length) return html`<p class="muted">Encoding used no merge for this token.</p>`;
  return html`
    ${skipped && html`
      <small class="muted">The vocabulary looks this piece up whole. These merges make it:</small>
    `}
    <ol class="steps" aria-label="Merges">
      ${steps.map((step) => html`
        <li><small class="muted">Merge ${count(step.rank)}</small> <${Merge} ...${step} /></li>
      `)}
    </ol>
  `;
}
