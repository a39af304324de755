// The fields that the Models and Vocabularies tabs share.

import {
  AddFromList,
  Check,
  Choice,
  Field,
  Folded,
  NumberField,
  Select,
  TextArea,
} from "../forms/fields.js";
import { useScope } from "../forms/scope.js";
import { get } from "../lib/api.js";
import { count } from "../lib/format.js";
import { html, useId } from "../lib/html.js";
import { TYPING_MS, useAnswer } from "../lib/requests.js";
import { can } from "../lib/session.js";
import { UploadCorpus } from "../registry/corpus-forms.js";
import { ListButton, RemoveButton } from "../widgets/controls.js";
import { Card, Disclosure } from "../widgets/layout.js";
import { languageName } from "./languages.js";
import { readMix, writeMix } from "./request.js";

const INPUTS = { tokens: "As tokens", text: "As text" };
const TRAFFICS = { same: "The same in each", mix: "By language" };
const LISTED_MODELS = 30;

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

export function Traffic({ languages, reference }) {
  const { values: view, update } = useScope();
  function chooseTraffic(traffic) {
    const first = view.languages.length ? view.languages : [reference || "en"];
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
            <${Listed} languages=${languages} />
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
    <${AddFromList} label="Add a language" onAdd=${onAdd}
      options=${languages.filter(([, name]) => !names.includes(name))}
      claims=${["/languages", "/requests"]} />
  `;
}

/** The languages that get the same traffic. With none chosen, all of the corpus's do. */
function Listed({ languages }) {
  const { values: view, update } = useScope();
  const all = languages.map(([label]) => label);
  const listed = view.languages.length ? view.languages : all;
  return html`
    <div class="row tight" role="group" aria-label="Languages compared">
      ${listed.map((label, index) => html`
        <${RemoveButton} kind="pill" what=${nameAmong(languages, label)} off=${listed.length === 1}
          onClick=${() => update({ languages: listed.toSpliced(index, 1) })}>
          ${nameAmong(languages, label)} <span class="muted">✕</span>
        <//>
      `)}
      ${all.length > 0 && String(listed) !== String(all) && html`
        <${ListButton} kind="quiet" onClick=${() => update({ languages: all })}>
          Use all ${count(all.length)}
        <//>
      `}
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
          <${RemoveButton} what=${name} onClick=${() => change(pairs.toSpliced(index, 1))} />
        </div>
      `;
    })}
    <${AddLanguage} languages=${languages} used=${pairs.map(([label]) => label)}
      onAdd=${(label) => change([...pairs, [label, pairs.at(-1)[1]]])} />
  `;
}
