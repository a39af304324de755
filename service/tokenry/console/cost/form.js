// The fields that the Models and Vocabularies tabs share.

import { Check, Choice, Field, Folded, NumberField, Select, TextArea } from "../forms/fields.js";
import { useScope } from "../forms/scope.js";
import { get } from "../lib/api.js";
import { html, useId } from "../lib/html.js";
import { TYPING_MS, useAnswer } from "../lib/requests.js";
import { can } from "../lib/session.js";
import { UploadCorpus } from "../registry/corpus-forms.js";
import { Button } from "../widgets/controls.js";
import { Card, Disclosure } from "../widgets/layout.js";
import { languageName } from "./languages.js";
import { readMix, writeMix } from "./request.js";

const INPUTS = { tokens: "As tokens", text: "As text" };
const TRAFFICS = { same: "The same in each", mix: "By language" };
const LISTED_MODELS = 30;

export const ADVICE = {
  context_window_exceeded: () => "Shorten the request, or use a model with a larger window.",
  no_batch_price: () => "If you know the batch rates, enter them under Vocabularies.",
  no_token_price: () => "Choose a model from the list that appears as you type.",
  unknown_model: () => "Choose a model from the list that appears as you type.",
  unknown_family: () => "Choose another, or import its vocabulary and price it under Vocabularies.",
  unknown_language: () => "Choose a language that this corpus has.",
  starter_corpus: () =>
    can("writer")
      ? "Your own are the better source: add them under “Upload translations”."
      : "Your own translations are the better source, and a writer can upload them.",
};

/** `builtIn` offers the built-in measurements. */
export function TextFields({ corpora, corpus, builtIn, languages, reference }) {
  const { update } = useScope();
  const choose = (name) => update({ corpus: name, selected: "", sentence: 1 });
  const names = corpora.map(({ name }) => name);
  return html`
    <div class="fields">
      <${Select} name="corpus" label="Parallel corpus" value=${corpus} onValue=${choose}
        options=${builtIn ? [["", "FLORES-200"], ...names] : names} claims=${["unknown_corpus"]} />
      <${Select} name="language" label="Reference language" options=${languages}
        value=${reference} />
    </div>
    ${can("writer") && html`
      <${Disclosure} summary="Upload translations">
        <${UploadCorpus} translations onStored=${({ name }) => choose(name)} />
      <//>
    `}
  `;
}

export const BatchCheck = () => html`<${Check} name="batch" label="Batch rates" />`;

export function ModelField(field) {
  const id = useId();
  const search = field.value.replace(/: |\//, " ").slice(0, 200);
  const { data } = useAnswer(
    (signal) => get("models", { search, limit: LISTED_MODELS }, signal),
    [search],
    { delay: TYPING_MS },
  );
  return html`
    <${Field} list=${id} placeholder="Search, as in gpt-4o" ...${field} />
    <datalist id=${id}>
      ${data?.items.map(({ provider, model, name }) => html`
        <option value="${provider}: ${model}" label=${name} />
      `)}
    </datalist>
  `;
}

/** `listed` are the languages that get the same traffic. Without it, all the corpus's do. */
export function Traffic({ languages, reference, listed }) {
  const { values: view, update } = useScope();
  function chooseTraffic(traffic) {
    const first = listed ?? [reference || "en"];
    const mix = view.mix.length ? view.mix : writeMix(first.map((each) => [each, view.requests]));
    update({ traffic, mix });
  }

  return html`
    <${Card} title="Traffic">
      <${Choice} name="input" label="The input of one request, in the reference language"
        options=${INPUTS} />
      ${view.input === "text" && html`<${TextArea} name="text" label="Input text" rows="2" />`}
      <div class="fields">
        ${view.input !== "text" && html`<${NumberField} name="input_tokens" />`}
        <${NumberField} name="output_tokens" placeholder="0" />
      </div>
      <${Choice} name="traffic" label="Requests" options=${TRAFFICS} onValue=${chooseTraffic} />
      ${view.traffic === "mix"
        ? html`<${Mix} languages=${languages} />`
        : html`
            <${NumberField} name="requests" label="Requests in each language" />
            ${listed && html`<${Listed} languages=${languages} listed=${listed} />`}
          `}
      <${Folded} summary="Caching and fixed prompts">
        <${NumberField} name="cached_tokens" label="Input read from a cache" />
        <${NumberField} name="cache_write_tokens" label="Input written to a cache" />
        <${NumberField} name="fixed_tokens" hint="Further input, the same in every language." />
        <${NumberField} name="fixed_cached_tokens" label="Fixed tokens read from a cache" />
        <${NumberField} name="fixed_cache_write_tokens" label="Fixed tokens written to a cache" />
      <//>
    <//>
  `;
}

const nameAmong = (languages, label) => new Map(languages).get(label) ?? languageName(label);

/** A language keeps its label when the corpus changes. The server finds it among the new labels. */
function AddLanguage({ languages, used, onAdd }) {
  const names = used.map((label) => nameAmong(languages, label));
  return html`
    <${Select} label="Add a language" value="" onValue=${onAdd}
      options=${languages.filter(([, name]) => !names.includes(name))}
      claims=${["/languages", "/requests"]} />
  `;
}

function Listed({ languages, listed }) {
  const { update } = useScope();
  return html`
    <div class="row tight" role="group" aria-label="Languages compared">
      ${listed.map((label, index) => html`
        <${Button} kind="pill" aria-label="Remove ${nameAmong(languages, label)}"
          off=${listed.length === 1}
          onClick=${() => update({ languages: listed.toSpliced(index, 1) })}>
          ${nameAmong(languages, label)} <span class="muted">✕</span>
        <//>
      `)}
    </div>
    <${AddLanguage} languages=${languages} used=${listed}
      onAdd=${(label) => update({ languages: [...listed, label] })} />
  `;
}

function Mix({ languages }) {
  const { values: view, update } = useScope();
  const pairs = readMix(view.mix);
  const change = (next) => update({ mix: writeMix(next) });

  return html`
    ${pairs.map(([label, requests], index) => {
      const name = nameAmong(languages, label);
      return html`
        <div key=${label} class="inline-form">
          <${NumberField} name="mix/${index}" label="Requests in ${name}" value=${requests}
            claims=${[`/languages/${index}`]}
            onValue=${(typed) => change(pairs.with(index, [label, typed]))} />
          <${Button} kind="quiet" aria-label="Remove ${name}"
            onClick=${() => change(pairs.toSpliced(index, 1))}>✕<//>
        </div>
      `;
    })}
    <${AddLanguage} languages=${languages} used=${pairs.map(([label]) => label)}
      onAdd=${(label) => change([...pairs, [label, pairs.at(-1)[1]]])} />
  `;
}
