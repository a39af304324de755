// The Cost page's view, and the request that it stands for.

import { given } from "../lib/api.js";
import { wholeNumber } from "../lib/format.js";

// Most are named as the fields of /cost-estimate. Each of `mix` is a language and its requests, as
// in ja:5000.
export const DEFAULTS = {
  vocabulary: [],
  corpus: "starter",
  language: "",
  pricing: "price",
  model: "",
  input_per_million: "2.50",
  output_per_million: "10",
  cached_per_million: "",
  currency: "USD",
  context_window: "128000",
  model_window: "",
  text: "",
  input_tokens: "1000",
  output_tokens: "200",
  cached_tokens: "",
  fixed_tokens: "",
  fixed_cached_tokens: "",
  requests: "100000",
  mix: [],
  selected: "",
  sentence: "1",
};

const TOKEN_FIELDS = Object.keys(DEFAULTS).filter((name) => name.endsWith("_tokens"));
const PRICE_FIELDS = ["input_per_million", "output_per_million", "cached_per_million", "currency"];

const pick = (view, names, read) =>
  given(Object.fromEntries(names.map((name) => [name, read(view[name])])));

/** A number of requests holds no colon, though a language's label might. */
export const readMix = (mix) => mix.map((entry) => entry.match(/^(.*?):?([^:]*)$/s).slice(1));
export const writeMix = (pairs) =>
  pairs.map(([language, requests]) => `${language}:${requests.replaceAll(":", "")}`);

/** All of the request but `vocabulary`. */
export function requestFor(view, language) {
  return given({
    corpus: view.corpus,
    language,
    ...pick(view, TOKEN_FIELDS, wholeNumber),
    input_tokens: view.text ? null : wholeNumber(view.input_tokens) || 0,
    text: view.text,
    ...traffic(view),
    ...(view.pricing === "model" ? modelPrice(view) : ownPrice(view)),
  });
}

function traffic({ mix, requests }) {
  if (!mix.length) return { requests: wholeNumber(requests) };
  const pairs = readMix(mix).map(([language, typed]) => [language, wholeNumber(typed) || 0]);
  return { languages: pairs.map(([language]) => language), requests: Object.fromEntries(pairs) };
}

/** A model may be written after its provider, as in `openai: gpt-4o`. */
function modelPrice(view) {
  const [, provider, model] = view.model.trim().match(/^(?:(\S+): +)?(.*)$/s);
  return { model, provider, context_window: wholeNumber(view.model_window) };
}

function ownPrice(view) {
  const price = pick(view, PRICE_FIELDS, (typed) => typed.trim());
  return {
    price: price.input_per_million || price.output_per_million ? price : undefined,
    context_window: wholeNumber(view.context_window),
  };
}
