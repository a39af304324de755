import { fetchFile, post, saveFile } from "../lib/api.js";
import { html, useMemo } from "../lib/html.js";
import { TYPING_MS, useAll, useAnswer } from "../lib/requests.js";
import { useView } from "../lib/view.js";
import { ActionButton } from "../widgets/controls.js";
import { Answered } from "../widgets/feedback.js";
import { Card } from "../widgets/layout.js";
import { chosenAmong, WithVocabularies } from "../widgets/vocabularies.js";
import { Estimates } from "./estimates.js";
import { CostForm } from "./form.js";
import { defaultReference, languageOptions } from "./languages.js";
import { DEFAULTS, requestFor } from "./request.js";

const isParallel = (corpus) => corpus.parallel;

export function CostPage() {
  const corpora = useAll("corpora");
  return html`
    <${WithVocabularies}>${(stored) => html`
      <${Answered} answer=${corpora}>
        ${(all) => html`<${Cost} stored=${stored} corpora=${all.filter(isParallel)} />`}
      <//>
    `}<//>
  `;
}

function Cost({ stored, corpora }) {
  const [view, updateView] = useView(DEFAULTS);
  const chosen = chosenAmong(stored, view.vocabulary, 1);
  const update = (changes) => updateView({ vocabulary: chosen, ...changes });
  const labels = corpora.find(({ name }) => name === view.corpus)?.languages;
  const languages = useMemo(() => languageOptions(labels ?? []), [labels]);
  const reference = view.language || defaultReference(labels ?? []);

  const requests = chosen.map((vocabulary) => ({ vocabulary, ...requestFor(view, reference) }));
  const answer = useAnswer(
    (signal) => Promise.all(requests.map((request) => post("cost-estimate", request, signal))),
    requests,
    { delay: 2 * TYPING_MS },
  );
  const csv = html`<${ActionButton} act=${() => saveCsv(requests)}>Download CSV<//>`;

  return html`
    <div class="beside">
      <${CostForm} ...${{ view, update, stored, chosen, corpora, languages, reference }} />
      <${Card} title="Cost by language" aside=${answer.data && csv}>
        <${Answered} answer=${answer}>
          ${(estimates) => html`<${Estimates} ...${{ estimates, view, update }} />`}
        <//>
      <//>
    </div>
  `;
}

/** One table for all the vocabularies, since each row names its own. */
async function saveCsv(requests) {
  const [first, ...others] = await Promise.all(
    requests.map((request) => fetchFile("cost-estimate", { format: "csv" }, request)),
  );
  const withoutHeader = async (file) => (await file.text()).replace(/^.*\r\n/, "");
  saveFile(new File([first, ...(await Promise.all(others.map(withoutHeader)))], first.name));
}
