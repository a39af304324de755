import { TextArea } from "../forms/fields.js";
import { post } from "../lib/api.js";
import { count, plural } from "../lib/format.js";
import { html } from "../lib/html.js";
import { TYPING_MS, useAll, useAnswer } from "../lib/requests.js";
import { usePinned, useView } from "../lib/view.js";
import { TokenStrip } from "../tokens/strip.js";
import { Answered, Problem } from "../widgets/feedback.js";
import { Card, Figures } from "../widgets/layout.js";
import { VocabularySelect } from "../widgets/vocabularies.js";
import { learnedLook } from "./progress.js";
import { Replay } from "./replay.js";

/** The tokens that the merges so far give for a text that they were not learned from. */
export function Probe({ training: { text, mode }, step, probe, onProbe }) {
  const [view, update] = useView({ vocabulary: "" });
  const { last: stored = [] } = useAll("vocabularies");
  const vocabulary = view.vocabulary || stored[0]?.vocabulary;
  usePinned("vocabulary", vocabulary);

  const replayed = useAnswer(
    async (signal) => {
      const preview = await post("preview", { documents: [text], mode, probe }, signal);
      return new Replay(preview.probe.pieces, preview.merges, mode);
    },
    [text, mode, probe],
    { delay: TYPING_MS },
  );
  const counted = useAnswer(
    (signal) => vocabulary && post("token-count", { vocabulary, text: probe }, signal),
    [vocabulary, probe],
    { delay: TYPING_MS },
  );

  return html`
    <${Card} title="Probe">
      <div class="beside reversed">
        <${TextArea} label="Unseen text" rows="1" value=${probe} onValue=${onProbe} />
        ${vocabulary && html`
          <${VocabularySelect} label="Compare with" stored=${stored} value=${vocabulary}
            onValue=${(chosen) => update({ vocabulary: chosen })} />
        `}
      </div>
      <${Answered} answer=${replayed}>${(replay) => html`
        <${Figures} items=${[
          [`Tokens after ${plural(step, "merge")}`, count(replay.countAt(step))],
          counted.data && [`Tokens in ${counted.data.vocabulary}`, count(counted.data.count)],
        ]} />
        <${TokenStrip} label="The probe's tokens" ...${replay.at(step)} look=${learnedLook} />
      `}<//>
      <${Problem} error=${counted.error} retry=${counted.retry} />
    <//>
  `;
}
