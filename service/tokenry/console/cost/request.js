// The Cost page's view, and the requests that are made from it.

import { faultAt, reader } from "../forms/reading.js";
import { given } from "../lib/api.js";
import { useView } from "../lib/view.js";

// Most are named as the API's fields. Each of `mix` is a language and its requests, as in ja:5000.
const DEFAULTS = {
  models: ["gpt-5", "claude-sonnet-4-5", "gemini-2.5-pro"],
  corpus: "",
  language: "",
  languages: [],
  pricing: "price",
  model: "",
  batch: "",
  input_per_million: "2.50",
  output_per_million: "10",
  cached_per_million: "",
  cache_write_per_million: "",
  currency: "USD",
  context_window: "128000",
  model_window: "",
  input: "",
  text: "",
  input_tokens: "1000",
  output_tokens: "200",
  cached_tokens: "",
  cache_write_tokens: "",
  fixed_tokens: "",
  fixed_cached_tokens: "",
  fixed_cache_write_tokens: "",
  traffic: "",
  requests: "100000",
  mix: [],
  selected: "",
  sentence: "1",
};

// The built-in corpora open on these. Any other opens on all of its own.
const OPENING_LANGUAGES = ["en", "es", "de", "ru", "ar", "hi", "zh", "ja"];
const BUILT_IN_CORPORA = ["", "starter"];

const TOKEN_FIELDS = Object.keys(DEFAULTS).filter((name) => /^(?!input).*_tokens$/.test(name));

/** The view, which both tabs share. A link need not say `input` or `traffic`: they are implied. */
export function useCostView(show) {
  const [view, update] = useView(DEFAULTS);
  const input = view.input || (view.text.trim() ? "text" : "tokens");
  const traffic = view.traffic !== "same" && view.mix.length ? "mix" : "same";
  const isOpening = !view.languages.length && BUILT_IN_CORPORA.includes(view.corpus);
  const languages = isOpening ? OPENING_LANGUAGES : view.languages;
  return [{ ...view, input, traffic, languages }, (next) => update({ show, input, ...next })];
}

/** A number of requests holds no colon, though a language's label might. */
export const readMix = (mix) => mix.map((entry) => entry.match(/^(.*?):?([^:]*)$/s).slice(1));
export const writeMix = (pairs) =>
  pairs.map(([language, requests]) => `${language}:${requests.replaceAll(":", "")}`);

/** All of a request to /cost-comparison. */
export function comparisonRequest(view) {
  // A field that was just added is still empty.
  const filled = view.models.slice(0, Math.max(view.models.findLastIndex(Boolean), 0) + 1);
  const models = filled.map((typed, index) => modelName(typed, `models/${index}`));
  const repeated = models.findIndex((model, index) => models.indexOf(model) < index);
  if (repeated >= 0) throw faultAt(`models/${repeated}`, "This model is listed already.");
  return { models, ...processing(view), ...workload(view) };
}

/** All of a request to /cost-estimate but its `vocabulary`. */
export const estimateRequest = (view) => ({
  ...(view.pricing === "model" ? modelPrice(view) : ownPrice(view)),
  ...workload(view),
});

function workload(view) {
  const read = reader(view);
  if (view.input === "text") read.text("text", { required: "Type the input of one request." });
  return given({
    corpus: view.corpus,
    language: view.language,
    ...(view.input === "text"
      ? { text: view.text }
      : { input_tokens: read.integer("input_tokens", { required: true }) }),
    ...Object.fromEntries(TOKEN_FIELDS.map((name) => [name, read.integer(name)])),
    ...traffic(view),
  });
}

/** Requests go by language, or the server would bill the reference even where it is not chosen. */
function traffic(view) {
  const readCount = (name, typed) => reader({ [name]: typed }).integer(name, { required: true });
  const byLanguage = (pairs) => ({
    languages: pairs.map(([language]) => language),
    requests: Object.fromEntries(pairs),
  });
  if (view.traffic === "mix") {
    const read = ([language, typed], index) => [language, readCount(`mix/${index}`, typed)];
    return byLanguage(readMix(view.mix).map(read));
  }
  const requests = readCount("requests", view.requests);
  if (!view.languages.length) return { requests };
  return byLanguage(view.languages.map((language) => [language, requests]));
}

/** The list of models spells one as `openai: gpt-4o`. */
const modelName = (typed, name) =>
  reader({ [name]: typed })
    .text(name, { required: "Type a model's name, such as gpt-4o." })
    .replace(/^(\S+): +/, "$1/");

const processing = (view) => view.batch === "true" && { processing: "batch" };

const modelPrice = (view) => ({
  model: modelName(view.model, "model"),
  ...processing(view),
  context_window: reader(view).integer("model_window", { least: 1 }),
});

function ownPrice(view) {
  const read = reader(view);
  const required = "Enter a price, even if it is 0.";
  const price = {
    input_per_million: read.decimal("input_per_million", { required }),
    output_per_million: read.decimal("output_per_million", {
      required: read.integer("output_tokens") && required,
    }),
    cached_per_million: read.decimal("cached_per_million"),
    cache_write_per_million: read.decimal("cache_write_per_million"),
    currency: read.text("currency"),
  };
  return { price, context_window: read.integer("context_window", { least: 1 }) };
}
