// What each language costs with stored vocabularies, at one price.

import { Choice, DecimalField, Field, NumberField } from "../forms/fields.js";
import { FieldScope } from "../forms/scope.js";
import { fetchCsv, post, saveFile } from "../lib/api.js";
import { html } from "../lib/html.js";
import { TYPING_MS, useAnswer } from "../lib/requests.js";
import { ActionButton } from "../widgets/controls.js";
import { Answered } from "../widgets/feedback.js";
import { Card } from "../widgets/layout.js";
import { useChosenVocabularies, VocabularyChooser } from "../widgets/vocabularies.js";
import { Estimates } from "./estimates.js";
import { BatchCheck, ModelField, TextFields, Traffic } from "./form.js";
import { referenceOf, useLanguages } from "./languages.js";
import { ESTIMATE_MESSAGES } from "./messages.js";
import { estimateRequest, useCostView } from "./request.js";

const PRICINGS = { price: "My own price", model: "A model's" };
const RATES = {
  input_per_million: "Input price",
  output_per_million: "Output price",
  cached_per_million: "Cache read price",
  cache_write_per_million: "Cache write price",
};

export function ByVocabulary({ stored, corpora }) {
  const [view, update] = useCostView("vocabularies");
  const chosen = useChosenVocabularies(stored, 1);
  const corpus = view.corpus || "starter";
  const languages = useLanguages(corpora, corpus);

  const requests = () => chosen.map((vocabulary) => ({ vocabulary, ...estimateRequest(view) }));
  const answer = useAnswer(
    (signal) => Promise.all(requests().map((request) => post("cost-estimate", request, signal))),
    [chosen, { ...view, selected: "", sentence: "" }],
    { delay: 2 * TYPING_MS },
  );
  const reference = referenceOf(answer, view, languages, (estimates) => estimates[0]);
  const csv = html`<${ActionButton} act=${() => saveCsv(requests())}>Download CSV<//>`;

  return html`
    <${FieldScope} values=${view} update=${update} errors=${[answer.error]}
      messages=${ESTIMATE_MESSAGES}>
      <div class="beside">
        <div class="stack loose">
          <${Card} title="Text">
            <${VocabularyChooser} stored=${stored} chosen=${chosen}
              onValue=${(vocabulary) => update({ vocabulary })} />
            <${TextFields} ...${{ corpora, corpus, languages, reference }} />
          <//>
          <${Price} view=${view} />
          <${Traffic} languages=${languages} reference=${reference} />
        </div>
        <${Card} title="Cost by language" aside=${answer.data && csv}>
          <${Answered} answer=${answer}>
            ${(estimates) => html`<${Estimates} ...${{ estimates, view, update }} />`}
          <//>
        <//>
      </div>
    <//>
  `;
}

const Price = ({ view }) => html`
  <${Card} title="Price">
    <${Choice} name="pricing" label="Per million tokens" options=${PRICINGS} />
    ${view.pricing === "model"
      ? html`
          <${ModelField} name="model" value=${view.model} />
          <${BatchCheck} />
          <${NumberField} name="model_window" label="Context window" placeholder="The model's"
            claims=${["/context_window"]} />
        `
      : html`
          <div class="fields">
            ${Object.entries(RATES).map(([name, label]) => html`
              <${DecimalField} name=${name} label=${label} claims=${[`/price/${name}`]} />
            `)}
          </div>
          <div class="fields">
            <${Field} name="currency" claims=${["/price/currency"]} />
            <${NumberField} name="context_window" />
          </div>
        `}
  <//>
`;

/** One table for all the vocabularies, since each row names its own. */
async function saveCsv(requests) {
  const [first, ...others] = await Promise.all(
    requests.map((request) => fetchCsv("cost-estimate", {}, request)),
  );
  const withoutHeader = async (file) => (await file.text()).replace(/^.*\r\n/, "");
  saveFile(new File([first, ...(await Promise.all(others.map(withoutHeader)))], first.name));
}
