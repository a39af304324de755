// The Cost page's own messages, as in `widgets/messages.js`.

import { count, quoted } from "../lib/format.js";
import { can } from "../lib/session.js";
import { languageName } from "./languages.js";

const FROM_THE_LIST = "Choose a model from the list that appears as you type.";

export const ESTIMATE_MESSAGES = {
  assumed_family: () =>
    "Its vocabulary is not known, so each assumed figure is a range of what it could be.",
  context_window_exceeded: ({ languages }) =>
    `A request is too long for the model in ${languages}. Shorten the request, or use a model
    with a larger window.`,
  no_batch_price: ({ model }) =>
    `No batch rates are known for ${model}. If you know them, enter them under Vocabularies.`,
  no_token_price: ({ model }) => `${quoted(model)} has no price for tokens. ${FROM_THE_LIST}`,
  starter_corpus: () =>
    `These premiums come from starter, a small model-written corpus. Your own translations are the
    better source: ${can("writer") ? "add them under “Upload translations”" : "ask a writer"}.`,
  too_many_cached_tokens: ({ limit }) =>
    `This is a part of the tokens that are sent, so it is at most ${count(limit)}.`,
  unknown_context_window: () => "The context window is not known, so the request may not fit.",
  unknown_family: ({ model }) =>
    `The vocabulary of ${quoted(model)} is not known, so no text can be counted for it. Give the
    input as tokens to get a range, or import its vocabulary and price it under Vocabularies.`,
  unknown_language: ({ language }) =>
    language &&
    `This corpus has no ${languageName(language)}. Choose a language that it has instead.`,
  unknown_model: ({ model }) => model && `${quoted(model)} is not known. ${FROM_THE_LIST}`,
};

export const LOG_MESSAGES = {
  unknown_model: () =>
    `No price is known for this model. If a reseller serves it, set “Default provider”. If it is
    your own, add it to the registry's models.`,
};
