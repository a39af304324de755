import { Choice, Slider, TextArea } from "../forms/fields.js";
import { FieldScope } from "../forms/scope.js";
import { post } from "../lib/api.js";
import { clamp, count } from "../lib/format.js";
import { html, useState } from "../lib/html.js";
import { TYPING_MS, useAnswer } from "../lib/requests.js";
import { can } from "../lib/session.js";
import { useView } from "../lib/view.js";
import { Answered } from "../widgets/feedback.js";
import { Player } from "./player.js";
import { Probe } from "./probe.js";
import { Curves, Ledger, TrainingText } from "./progress.js";
import { Replay } from "./replay.js";
import { Save } from "./save.js";

// The sample texts are model-written.
const DEFAULTS = {
  text:
    "The river runs low in the summer and lower in the autumn. The lowest stones show first, " +
    "then the wider banks, then the widest. Walkers follow the river in the morning, and the " +
    "slower walkers follow them in the evening. The newer bridge is wider than the older " +
    "bridge, and the newest bridge is the widest of them all.",
  probe: "The slowest walker follows the newest river.",
  mode: "byte_bpe",
  size: "",
  step: "0",
};
const MODES = { byte_bpe: "Bytes", char_bpe: "Characters" };
const MESSAGES = {
  text_too_long: ({ limit }) =>
    limit &&
    `This page takes up to ${count(limit)} bytes. Shorten the text, or upload it as a corpus.`,
};

/** Trains as far as the text allows. A smaller target gives the first of the same merges. */
async function train(text, mode, signal) {
  const preview = await post("preview", { documents: [text], mode }, signal);
  const replay = new Replay(preview.documents[0].pieces, preview.merges, mode);
  return { ...preview, text, mode, replay, states: [preview.initial, ...preview.merges] };
}

/** The slider reaches past the last merge, so that either reason for stopping can be seen. */
function sizeRange({ initial, merges }) {
  const room = Math.max(10, Math.ceil(merges.length / 40) * 10);
  return { min: initial.vocab_size + 1, max: initial.vocab_size + merges.length + room };
}

export function MergesPage() {
  const [view, update] = useView(DEFAULTS);
  const [playing, setPlaying] = useState(false);
  const { text, mode } = view;
  const answer = useAnswer((signal) => train(text, mode, signal), [text, mode], {
    delay: TYPING_MS,
  });
  const range = answer.last && sizeRange(answer.last);
  const size = range && clamp(parseInt(view.size) || range.max, range.min, range.max);

  function restart(changes) {
    setPlaying(false);
    update({ step: 0, size: "", ...changes });
  }

  function replayed(training) {
    const last = Math.min(training.merges.length, size - training.initial.vocab_size);
    const step = clamp(parseInt(view.step) || 0, 0, last);
    const at = { training, step, last };
    const isStale = training.text !== text || training.mode !== mode;
    return html`
      ${answer.error && html`<p class="muted">Below is the last text that was trained on.</p>`}
      <div class="beside reversed">
        <div class="stack loose">
          <section class="card stack" aria-label="Training">
            <${Player} step=${step} last=${last} playing=${playing} onPlaying=${setPlaying}
              onStep=${(next) => update({ step: next })} />
            <${TrainingText} ...${at} size=${size} playing=${playing} />
          </section>
          <${Curves} ...${at} />
        </div>
        <${Ledger} ...${at} />
      </div>
      <div class=${can("writer") ? "beside reversed" : ""}>
        <${Probe} ...${at} probe=${view.probe} onProbe=${(probe) => update({ probe })} />
        ${can("writer") && html`
          <${Save} ...${at} size=${size} probe=${view.probe} isStale=${isStale} />
        `}
      </div>
    `;
  }

  return html`
    <${FieldScope} values=${view} update=${restart} errors=${[answer.error]} messages=${MESSAGES}>
      <div class="card beside reversed">
        <div class="stack">
          <${TextArea} name="text" label="Training text" rows="3"
            claims=${["/documents", "empty_corpus"]} />
        </div>
        <div class="stack">
          <${Choice} name="mode" label="Start from" options=${MODES} />
          ${range && html`
            <${Slider} label="Target size" ...${range} value=${size} shown="${count(size)} ids"
              onValue=${(chosen) => update({ size: chosen })} />
          `}
        </div>
      </div>
      <${Answered} answer=${answer} keep>${replayed}<//>
    <//>
  `;
}
