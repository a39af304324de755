import { Select } from "../forms/fields.js";
import { path, post } from "../lib/api.js";
import { count, percent, plural } from "../lib/format.js";
import { html } from "../lib/html.js";
import { TYPING_MS, useAll, useAnswer } from "../lib/requests.js";
import { can } from "../lib/session.js";
import { useView } from "../lib/view.js";
import { FITTING_LINK } from "../registry/parts.js";
import { Chip } from "../tokens/spelling.js";
import { Answered, Problem } from "../widgets/feedback.js";
import { Bar, Card } from "../widgets/layout.js";

/** A prediction gives a corpus's counts, so it takes a writer. */
export const NextToken = (props) => can("writer") && html`<${Prediction} ...${props} />`;

function Prediction({ text, vocabularies }) {
  const [view, update] = useView({ model: "" });
  const { last: models, error } = useAll("bigram-models");
  if (!models) return html`<${Problem} error=${error} />`;
  if (!models.length) {
    const link = html`<a href=${FITTING_LINK}>Fit a bigram model</a>`;
    return html`<p class="muted">${link} to see which token may come next.</p>`;
  }
  const fitting = models.find((each) => vocabularies.includes(each.vocabulary)) ?? models[0];
  const name = view.model || fitting.name;

  return html`
    <${Card} title="Next token">
      <div class="beside">
        <${Select} label="Bigram model" value=${name} onValue=${(model) => update({ model })}
          options=${models.map((each) => [each.name, `${each.name} (${each.vocabulary})`])} />
        <${Forecast} name=${name} prefix=${text} />
      </div>
    <//>
  `;
}

function Forecast({ name, prefix }) {
  const answer = useAnswer(
    (signal) => post(path`bigram-models/${name}/predict`, { prefix, top: 5 }, signal),
    [name, prefix],
    { delay: TYPING_MS },
  );
  return html`<${Answered} answer=${answer}>${(forecast) => html`<${Bars} ...${forecast} />`}<//>`;
}

function Bars({ context, observations, targets, predictions, remaining_probability: rest }) {
  // Smoothing makes every probability small, so the bars are scaled to the largest.
  const scale = observations ? predictions[0].probability : 1;
  const seen = observations
    ? `, which the model saw ${plural(observations, "time")}:`
    : ", which the model never saw, every token is as likely:";
  return html`
    <p class="muted">
      ${context ? html`After <${Chip} token=${context} />` : "At the start of a document"}${seen}
    </p>
    <ol class="forecast">
      ${predictions.map((token) => html`
        <li>
          <span>${token.id === null ? "End of text" : html`<${Chip} token=${token} />`}</span>
          <${Bar} share=${token.probability / scale} />
          <span class="number">${percent(token.probability)}</span>
        </li>
      `)}
    </ol>
    ${targets > predictions.length && html`
      <p>${percent(rest)} is left for the other ${count(targets - predictions.length)}.</p>
    `}
  `;
}
