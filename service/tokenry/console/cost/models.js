// What the same content costs with several published models, in each language.

import { FieldScope } from "../forms/scope.js";
import { fetchCsv, post, saveFile } from "../lib/api.js";
import { html } from "../lib/html.js";
import { TYPING_MS, useStored } from "../lib/requests.js";
import { ActionButton, ListButton, RemoveButton } from "../widgets/controls.js";
import { Answered } from "../widgets/feedback.js";
import { Card } from "../widgets/layout.js";
import { Comparison } from "./comparison.js";
import { BatchCheck, ModelField, TextFields, Traffic } from "./form.js";
import { referenceOf, useLanguages } from "./languages.js";
import { ESTIMATE_MESSAGES } from "./messages.js";
import { comparisonRequest, useCostView } from "./request.js";

const MOST_MODELS = 6; // as many as the chart has colours

export function ByModel({ corpora }) {
  const [view, update] = useCostView("models");
  const { corpus } = view;
  const languages = useLanguages(corpora, corpus);
  const answer = useStored(
    (signal) => post("cost-comparison", comparisonRequest(view), signal),
    [view],
    { delay: 2 * TYPING_MS },
  );
  const reference = referenceOf(answer, view, languages, ({ estimates }) => estimates[0]);
  const saveCsv = async () =>
    saveFile(await fetchCsv("cost-comparison", {}, comparisonRequest(view)));
  const csv = html`<${ActionButton} act=${saveCsv}>Download CSV<//>`;

  return html`
    <${FieldScope} values=${view} update=${update} errors=${[answer.error]}
      messages=${ESTIMATE_MESSAGES}>
      <div class="beside">
        <div class="stack loose">
          <${Models} models=${view.models} onValue=${(models) => update({ models })} />
          <${Traffic} languages=${languages} reference=${reference} />
          <${Card} title="Text">
            <${TextFields} builtIn ...${{ corpora, corpus, languages, reference }} />
          <//>
        </div>
        <${Card} title="Cost by model and language" kind="comparison" aside=${answer.data && csv}>
          <${Answered} answer=${answer}>${(data) => html`<${Comparison} ...${data} />`}<//>
        <//>
      </div>
    <//>
  `;
}

const Models = ({ models, onValue }) => html`
  <${Card} title="Models">
    ${models.map((model, index) => html`
      <div class="inline-form">
        <${ModelField} name="models/${index}" label="Model ${index + 1}" value=${model}
          onValue=${(typed) => onValue(models.with(index, typed))} />
        ${models.length > 1 && html`
          <${RemoveButton} what="model ${index + 1}"
            onClick=${() => onValue(models.toSpliced(index, 1))} />
        `}
      </div>
    `)}
    <div class="row spread">
      <${ListButton} off=${models.length >= MOST_MODELS}
        onClick=${() => onValue([...models, ""])}>Add a model<//>
      <${BatchCheck} />
    </div>
  <//>
`;
