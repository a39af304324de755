import { html } from "../lib/html.js";

const SIGNS = { error: "✕", warning: "!", done: "✓", info: "i" };
const ROLES = { error: "alert", done: "status" };

export const Note = ({ kind = "info", children }) => html`
  <div class="note ${kind}" role=${ROLES[kind]}>
    <span class="sign" aria-hidden="true">${SIGNS[kind]}</span>
    <div>${children}</div>
  </div>
`;

/** The API quotes names in backticks. */
export const Detail = ({ text }) =>
  text.split(/`([\w./-]+)`/).map((part, index) => (index % 2 ? html`<code>${part}</code>` : part));

export const Problem = ({ error }) =>
  error && html`<${Note} kind="error"><${Detail} text=${error.message} /><//>`;

export const Warnings = ({ warnings }) =>
  warnings.map(({ detail }) => html`<${Note} kind="warning"><${Detail} text=${detail} /><//>`);

/** Shows what `useAnswer` gave, with `children(data)`. It is dimmed while it is out of date. */
export function Answered({ answer: { data, error, loading }, children }) {
  if (data === undefined && !error) return html`<p class="muted waiting">Loading…</p>`;
  return html`
    <div class="stack" aria-busy=${loading}>
      ${error ? html`<${Problem} error=${error} />` : children(data)}
    </div>
  `;
}
