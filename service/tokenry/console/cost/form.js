import { get } from "../lib/api.js";
import { html, useId } from "../lib/html.js";
import { TYPING_MS, useAnswer } from "../lib/requests.js";
import { Button, Choice, Field, NumberField, Select, TextArea } from "../widgets/controls.js";
import { Card, Disclosure } from "../widgets/layout.js";
import { VocabularyChooser } from "../widgets/vocabularies.js";
import { readMix, writeMix } from "./request.js";

const PRICINGS = { price: "My own price", model: "A model's" };
const TRAFFICS = { same: "The same in each", mix: "By language" };

export function CostForm({ view, update, stored, chosen, corpora, languages, reference }) {
  const bind = (name) => ({ value: view[name], onValue: (value) => update({ [name]: value }) });
  const amount = (label, name) =>
    html`<${Field} label=${label} inputmode="decimal" ...${bind(name)} />`;
  const number = (label, name, placeholder) =>
    html`<${NumberField} label=${label} placeholder=${placeholder} ...${bind(name)} />`;
  const changeCorpus = (corpus) =>
    update({ corpus, language: "", mix: [], selected: "", sentence: 1 });
  const startMix = () => writeMix([[reference, view.requests]]);

  return html`
    <div class="stack loose">
      <${Card} title="Text">
        <${VocabularyChooser} stored=${stored} chosen=${chosen}
          onValue=${(vocabulary) => update({ vocabulary })} />
        <div class="fields">
          <${Select} label="Parallel corpus" options=${corpora.map(({ name }) => name)}
            value=${view.corpus} onValue=${changeCorpus} />
          <${Select} label="Reference language" options=${languages} ...${bind("language")}
            value=${reference} />
        </div>
      <//>
      <${Card} title="Price">
        <${Choice} label="Per million tokens" options=${PRICINGS} ...${bind("pricing")} />
        ${view.pricing === "model"
          ? html`
              <${ModelField} ...${bind("model")} />
              ${number("Context window", "model_window", "The model's")}
            `
          : html`
              <div class="fields narrow">
                ${amount("Input", "input_per_million")}
                ${amount("Output", "output_per_million")}
                ${amount("Cached", "cached_per_million")}
              </div>
              <div class="fields">
                <${Field} label="Currency" ...${bind("currency")} />
                ${number("Context window", "context_window")}
              </div>
            `}
      <//>
      <${Card} title="Traffic">
        <div class="fields">
          ${!view.text && number("Input tokens", "input_tokens")}
          ${number("Output tokens", "output_tokens")}
        </div>
        <${TextArea} label="Or the input as text" rows="2" ...${bind("text")}
          hint="Each is for one request in the reference language." />
        <${Choice} label="Requests" options=${TRAFFICS} value=${view.mix.length ? "mix" : "same"}
          onValue=${(kind) => update({ mix: kind === "mix" ? startMix() : [] })} />
        ${view.mix.length
          ? html`<${Mix} languages=${languages} ...${bind("mix")} />`
          : number("Requests in each language", "requests", "1")}
        <${Disclosure} summary="Caching and fixed prompts">
          ${number("Cached part of the input", "cached_tokens")}
          ${number("Fixed tokens, the same in every language", "fixed_tokens")}
          ${number("Cached part of the fixed tokens", "fixed_cached_tokens")}
        <//>
      <//>
    </div>
  `;
}

function ModelField({ value, onValue }) {
  const id = useId();
  const search = value.replace(": ", " ").slice(0, 200);
  const { data } = useAnswer((signal) => get("models", { search, limit: 30 }, signal), [search], {
    delay: TYPING_MS,
  });
  return html`
    <${Field} label="Model" list=${id} placeholder="Search, as in gpt-4o" value=${value}
      onValue=${onValue} />
    <datalist id=${id}>
      ${data?.items.map(({ provider, model, name }) => html`
        <option value="${provider}: ${model}" label=${name} />
      `)}
    </datalist>
  `;
}

function Mix({ languages, value, onValue }) {
  const pairs = readMix(value);
  const names = new Map(languages);
  const unused = languages.filter(([label]) => !pairs.some(([used]) => used === label));
  const change = (next) => onValue(writeMix(next));

  return html`
    ${pairs.map(([language, requests], index) => {
      const name = names.get(language) ?? language;
      return html`
        <div key=${language} class="inline-form">
          <${NumberField} label="Requests in ${name}" value=${requests}
            onValue=${(typed) => change(pairs.with(index, [language, typed]))} />
          <${Button} kind="quiet" aria-label="Remove ${name}"
            onClick=${() => change(pairs.toSpliced(index, 1))}>✕<//>
        </div>
      `;
    })}
    <${Select} label="Add a language" options=${[["", "Choose…"], ...unused]} value=""
      onValue=${(language) => change([...pairs, [language, pairs.at(-1)[1]]])} />
  `;
}
