import { count, money, percent, plural, shortened } from "../lib/format.js";
import { html } from "../lib/html.js";
import { Note, Problem, Warnings } from "../widgets/feedback.js";
import { Badge, Bar, Figures } from "../widgets/layout.js";
import { Table } from "../widgets/table.js";

const EXCERPT_CHARACTERS = 80;
const LATER_PARTS = {
  tools: "Tools",
  schema: "Output schema",
  media: "Images and files",
  overhead: "Overhead",
};

export function RequestCount({ request, counted, isTooLong, limit, fitted, fitError }) {
  const { context_window: window, uncounted } = counted;
  const rows = partsOf(request, counted.parts, fitted?.dropped ?? []);
  const most = rows.reduce((largest, row) => Math.max(largest, row.tokens), 1);
  const columns = [
    { title: "Part", kind: "prose", total: "Total", cell: (row) => html`<${Part} ...${row} />` },
    {
      title: "Share",
      kind: "graphic minor",
      cell: (row) => html`<${Bar} share=${row.tokens / most} series=${row.dropped ? 1 : 0} />`,
    },
    { title: "Tokens", kind: "number", total: count(counted.count), cell: (r) => count(r.tokens) },
  ];

  return html`
    <${Figures} items=${[
      ["Count", count(counted.count)],
      ["Basis", counted.basis === "exact" ? "Exact" : "Estimated"],
      counted.basis !== "exact" && ["Range", rangeOf(counted)],
      window && ["Of the context window", percent(counted.count / window)],
      counted.cost && ["Cost of the input", `${money(counted.cost)} USD`, counted.cost],
    ]} />
    <p class="muted">Counted for ${counted.model} with ${counted.vocabulary ?? counted.counter}.</p>
    <${Warnings} warnings=${counted.warnings} />
    ${uncounted.length > 0 && html`
      <p>Not counted: <code>${shortened(uncounted.map(placeOf).join(", "), 400)}</code></p>
    `}
    ${fitted && html`<${Fitted} ...${fitted} isOtherLimit=${isTooLong && limit} />`}
    <${Problem} error=${fitError} />
    <${Table} label="Parts" columns=${columns} rows=${rows} />
  `;
}

const rangeOf = ({ low, high }) =>
  high === null ? `${count(low)} or more` : `${count(low)} to ${count(high)}`;

/** `/request/messages/2/content` as `messages[2].content`. */
const placeOf = (pointer) =>
  pointer
    .replace(/^(\/request)?\//, "")
    .replace(/\/(\d+)/g, "[$1]")
    .replaceAll("/", ".");

/** `isOtherLimit` means that a request which is too long for the model was fitted to another. */
function Fitted({ dropped, basis, count: left, max_tokens, isOtherLimit }) {
  const outcome = dropped.length
    ? `Fitting would drop ${plural(dropped.length, "message")}, and leave
      ${basis === "exact" ? "" : "about "}${plural(left, "token")}.`
    : `${isOtherLimit ? "Nothing" : "It fits, so nothing"} would be dropped.`;
  const caveat = `That is for your limit of ${plural(max_tokens, "token")}. Clear “Fit to tokens”
    to fit it to the model.`;
  return html`<${Note}>${outcome} ${isOtherLimit && caveat}<//>`;
}

const Part = ({ name, excerpt, dropped }) => html`
  ${name} ${dropped && html`<${Badge} kind="failed">would be dropped<//>`}
  ${excerpt && html`<small class="muted excerpt" dir="auto">${excerpt}</small>`}
`;

function partsOf(request, parts, dropped) {
  const { messages, input, contents } = request.generateContentRequest ?? request;
  const sent = [messages ?? input ?? contents].flat();
  const message = (tokens, index) => ({
    name: `${index + 1}. ${[sent[index]?.role, sent[index]?.type, "user"].find(isText)}`,
    excerpt: shortened(excerptOf([sent[index]]) ?? "", EXCERPT_CHARACTERS),
    dropped: dropped.includes(index),
    tokens,
  });
  const named = (titles) =>
    Object.entries(titles)
      .map(([part, name]) => ({ name, tokens: parts[part] }))
      .filter(({ tokens }) => tokens);
  return [...named({ system: "System" }), ...parts.messages.map(message), ...named(LATER_PARTS)];
}

const isText = (value) => typeof value === "string";

/** The first text in a message of any format, or else its first tool call or result. */
function excerptOf(value) {
  if (isText(value) || !value) return value;
  if (Array.isArray(value)) return value.map(excerptOf).find((each) => isText(each) && each);
  const { text, content, parts, output, tool_calls, function_call, functionCall } = value;
  const inner = [text, content, parts, output, tool_calls, function_call, functionCall];
  return excerptOf([...inner, value.function, value.functionResponse]) ?? callOf(value);
}

function callOf({ name, ...call }) {
  const given = call.arguments ?? call.input ?? call.args ?? call.response ?? "";
  return isText(name) && `${name}(${isText(given) ? given : JSON.stringify(given)})`;
}
