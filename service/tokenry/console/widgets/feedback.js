// Errors, warnings and notes, in the page's words.

import { faultsOf, fieldFor, useScope } from "../forms/scope.js";
import { quoted } from "../lib/format.js";
import { html, useLayoutEffect, useRef } from "../lib/html.js";
import { MESSAGES } from "./messages.js";

const SIGNS = { error: "✕", warning: "!", done: "✓", info: "i" };
const ROLES = { error: "alert", done: "status" };
const IN_BACKTICKS = /(?<=^|[ (])`([^`]+)`(?=$|[ .,;:?)])/;

/** A ref whose element is unfolded and scrolled into view whenever `trigger` has a new value. */
export function useReveal(trigger) {
  const ref = useRef();
  useLayoutEffect(() => {
    if (!trigger || !ref.current) return;
    const fold = ref.current.closest("details");
    if (fold) fold.open = true;
    ref.current.scrollIntoView({ block: "nearest" });
  }, [trigger]);
  return ref;
}

export const Note = ({ kind = "info", reveal, children }) => html`
  <div ref=${useReveal(reveal)} class="note ${kind}" role=${ROLES[kind]}>
    <span class="sign" aria-hidden="true">${SIGNS[kind]}</span>
    <div>${children}</div>
  </div>
`;

/** One of the API's errors or warnings. `options` are those of the list that it is about. */
export function Message({ detail, code, parameters, options = [] }) {
  const ofPage = useScope()?.messages?.[code];
  const choice = (value) => quoted(new Map(options).get(value) ?? value);
  const written = (write) => write?.(parameters ?? {}, { detail, choice });
  return written(ofPage) || written(MESSAGES[code]) || withCode(detail);
}

/** Shows what the API marks with backticks as code, or as what `show(marked)` returns. */
export const withCode = (text, show) =>
  text
    .split(IN_BACKTICKS)
    .map((part, index) => (index % 2 ? show?.(part) || html`<code>${part}</code>` : part));

/** An error's faults, parted into the `fields` that show some, and the `others`. */
function usePlacement(error) {
  const scope = useScope();
  const fieldOf = (fault) => scope?.errors.includes(error) && fieldFor(scope, fault);
  const faults = error ? faultsOf(error) : [];
  return {
    fields: [...new Set(faults.map(fieldOf).filter(Boolean))],
    others: faults.filter((fault) => !fieldOf(fault)),
  };
}

/** The part of an error that no field shows. With `reveal`, it is scrolled into view. */
export function Problem({ error, reveal, retry }) {
  const { others } = usePlacement(error);
  if (!others.length) return null;
  return html`
    <${Note} kind="error" reveal=${reveal && error}>
      ${others.map((fault) => html`<p><${Message} ...${fault} /></p>`)}
      ${retry && error.isTemporary !== false && html`
        <button type="button" class="link" onClick=${retry}>Try again</button>
      `}
    <//>
  `;
}

export const Warnings = ({ warnings }) =>
  warnings.map((warning) => html`<${Note} kind="warning"><${Message} ...${warning} /><//>`);

/**
 * Shows what `useAnswer` gave, with `children(data)`. It is dimmed while it is out of date. An
 * error replaces the data, or with `keep` is shown above the last data that there was.
 */
export function Answered({ answer: { data, error, loading, last, retry }, keep, children }) {
  const { fields } = usePlacement(error);
  if (data === undefined && !error) return html`<p class="muted waiting">Loading…</p>`;
  const shown = error && keep ? last : data;
  return html`
    <div class="stack" aria-busy=${loading}>
      <${Problem} error=${error} retry=${retry} />
      ${fields.length > 0 && html`<p class="muted">To go on, correct ${fields.map(focusLink)}.</p>`}
      ${shown !== undefined && children(shown)}
    </div>
  `;
}

const focusLink = ({ id, label }, index) => html`
  ${index > 0 && ", "}
  <button type="button" class="link" onClick=${() => document.getElementById(id).focus()}>
    “${label}”
  </button>
`;
