// A request to a provider: its count by part, and what fitting it to a limit would drop.

import { Field, NumberField, Select, TextArea } from "../forms/fields.js";
import { faultAt, reader } from "../forms/reading.js";
import { FieldScope } from "../forms/scope.js";
import { post } from "../lib/api.js";
import { count, plural, quoted } from "../lib/format.js";
import { html } from "../lib/html.js";
import { fieldsOf } from "../lib/openapi.js";
import { TYPING_MS, useStored } from "../lib/requests.js";
import { useView } from "../lib/view.js";
import { Answered } from "../widgets/feedback.js";
import { Card } from "../widgets/layout.js";
import { useEveryVersion } from "../widgets/vocabularies.js";
import { OPENING_REQUEST } from "./presets.js";
import { RequestCount } from "./request-count.js";

const DEFAULTS = {
  request: OPENING_REQUEST,
  format: "",
  model_name: "",
  counter: "",
  limit: "",
  room: "",
};
const FORMATS = {
  openai_chat: "OpenAI Chat Completions",
  openai_responses: "OpenAI Responses",
  anthropic: "Anthropic Messages",
  gemini: "Gemini",
};

const MESSAGES = {
  cannot_fit: ({ value, limit }) =>
    `What must stay takes ${plural(value, "token")}, and the limit is ${count(limit)}. That is the
    system text, the tools, any summary, the last user message and the latest step.`,
  context_window_exceeded: () =>
    "This request is too long for the model, with the output that it asks for.",
  model_required: () => "Name the model. A request in Gemini's format does not name its own.",
  not_a_chat_model: ({ model }) => `${quoted(model)} takes no chat. Count its text under Tokens.`,
  parts_uncounted: () =>
    "Only the provider can count the parts listed below, so the true count may be far higher.",
  stand_in_vocabulary: () =>
    "This vocabulary is not known to be the model's, so rely only on the range.",
  template_unverified: () =>
    `The vocabulary has this model's ids, but may have another chat template. If the template is
    the model's own, enter the vocabulary as “Model”.`,
  uncounted_tokens_required: () =>
    "Only the provider can count some parts. Enter the tokens to leave for them, even if 0.",
  unknown_model: ({ model }) =>
    model &&
    `It is not known how ${quoted(model)} counts. Use its maker's name for it, such as gpt-4o, or
    import it with its chat template in Registry.`,
};

function guessFormat(request, model) {
  if ("contents" in request || "generateContentRequest" in request) return "gemini";
  if ("input" in request) return "openai_responses";
  // A gateway takes OpenAI's format for Claude too, and that has roles which Anthropic's lacks.
  const hasOpenAiRole = (message) => ["system", "developer", "tool"].includes(message?.role);
  const isClaude = /claude/i.test(request.model ?? model ?? "");
  const isAnthropic = isClaude && ![request.messages].flat().some(hasOpenAiRole);
  return isAnthropic || "system" in request ? "anthropic" : "openai_chat";
}

async function countAndFit(view, signal) {
  const read = reader(view);
  const text = read.text("request", { required: "Paste the JSON body of a request." });
  const request = read.json("request");
  if (!text.startsWith("{")) throw faultAt("request", "A request is a JSON object, in { and }.");
  const model = read.text("model_name");
  const format = view.format || guessFormat(request, model);
  const limit = read.integer("limit", { least: 1 });
  const room = read.integer("room");
  // The request goes as typed. Writing it again could change a number or reorder a tool's keys.
  function ask(route, more) {
    const options = JSON.stringify({ format, model, vocabulary: read.text("counter"), ...more });
    return post(route, `{"request": ${text}, ${options.slice(1)}`, signal);
  }

  const counted = await ask("requests/count");
  const isTooLong = counted.warnings.some(({ code }) => code === "context_window_exceeded");
  const fitting =
    (limit || isTooLong) &&
    (await ask("requests/fit", { max_tokens: limit, uncounted_tokens: room }).then(
      (fitted) => ({ fitted }),
      (fitError) => ({ fitError }),
    ));
  return { request, format, counted, isTooLong, limit, ...fitting };
}

export function ProviderRequest() {
  const [view, update] = useView(DEFAULTS);
  const answer = useStored((signal) => countAndFit(view, signal), [view], { delay: 2 * TYPING_MS });
  const formats = fieldsOf("post /requests/count").format.enum.map((f) => [f, FORMATS[f] ?? f]);
  const guessed = !view.format && answer.data ? `: ${FORMATS[answer.data.format]}` : "";

  return html`
    <${FieldScope} values=${view} update=${update} messages=${MESSAGES}
      errors=${[answer.error, answer.data?.fitError]}>
      <div class="columns top">
        <div class="card stack">
          <${TextArea} name="request" label="Request body" rows="12" class="json" dir="ltr"
            hint="The JSON that you would send. Nothing goes to the provider." />
          <div class="fields wide">
            <${Select} name="format" options=${[["", `Detect${guessed}`], ...formats]} />
            <${Field} name="model_name" label="Model" placeholder="The request's own"
              claims=${["/model"]} />
            <${Select} name="counter" label="Vocabulary" claims=${["/vocabulary"]}
              options=${[["", "The model's own"], ...useEveryVersion()]} />
            <${NumberField} name="limit" label="Fit to tokens" placeholder="The context window"
              claims=${["/max_tokens"]} />
            ${(view.room || answer.data?.counted.uncounted.length > 0) && html`
              <${NumberField} name="room" label="Room for what is not counted"
                claims=${["/uncounted_tokens"]} />
            `}
          </div>
        </div>
        <${Card} title="Input tokens">
          <${Answered} answer=${answer}>${(data) => html`<${RequestCount} ...${data} />`}<//>
        <//>
      </div>
    <//>
  `;
}
