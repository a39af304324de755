import { count, plural } from "../lib/format.js";
import { html } from "../lib/html.js";
import { Chip, hexBytes, Merge, visible } from "../tokens/spelling.js";
import { Button } from "../widgets/controls.js";
import { Facts } from "../widgets/layout.js";

/** The steps that built the token at `index`, in the order applied. */
function stepsBehind({ pieces, steps }, index) {
  let piece = 0;
  while (index >= pieces[piece].ids.length) index -= pieces[piece++].ids.length;
  const own = steps.filter((step) => step.piece === piece);
  if (own[0]?.rank === null) return own;

  const histories = pieces[piece].symbols.map(() => []);
  for (const step of own) {
    const [left, right] = histories.slice(step.position, step.position + 2);
    histories.splice(step.position, 2, [...left, ...right, step]);
  }
  return own.filter((step) => histories[index].includes(step));
}

export function TokenDetail({ explanation, index, onClose }) {
  const token = explanation.tokens[index];
  const bytes = hexBytes(token.hex);
  const source = [...explanation.text].slice(token.start, token.end).join("");
  const facts = [
    ["Id", token.id],
    [plural(bytes.length, "byte"), html`<code>${bytes.join(" ")}</code>`],
    source !== token.text && ["In the text", html`<bdi>${visible(source)}</bdi>`],
  ];

  return html`
    <div class="inset stack token-detail" role="group" aria-label="Selected token">
      <div class="row spread">
        <h3>Selected <${Chip} token=${token} /></h3>
        <${Button} kind="quiet" aria-label="Close" onClick=${onClose}>✕<//>
      </div>
      <${Facts} items=${facts} />
      <${Steps} steps=${stepsBehind(explanation, index)} />
    </div>
  `;
}

function Steps({ steps }) {
  if (!steps.length) return html`<p class="muted">No merge built this token.</p>`;
  if (steps[0].rank === null) {
    return html`<p class="muted">The vocabulary holds this piece whole, and skips its merges.</p>`;
  }
  return html`
    <ol class="steps" aria-label="Merges">
      ${steps.map((step) => html`
        <li><small class="muted">Merge ${count(step.rank)}</small> <${Merge} ...${step} /></li>
      `)}
    </ol>
  `;
}
