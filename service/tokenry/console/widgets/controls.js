// Buttons and tabs.

import { html } from "../lib/html.js";
import { useAction } from "../lib/requests.js";
import { Problem } from "./feedback.js";

/** `off` keeps the button's place in the tab order, where `disabled` would drop the focus. */
export const Button = ({ kind = "", off, onClick, ...rest }) => html`
  <button type="button" class="button ${kind}" aria-disabled=${Boolean(off)}
    onClick=${off ? undefined : onClick} ...${rest} />
`;

/** A click handler that calls `act` for the first click of a double click, and not the second. */
export const ignoreDoubleClick = (act) => (event) =>
  event.detail > 1 ? event.preventDefault() : act?.();

/** For a button that changes a list. The second click of a double click would change it again. */
export const ListButton = ({ onClick, ...rest }) =>
  html`<${Button} onClick=${ignoreDoubleClick(onClick)} ...${rest} />`;

export const RemoveButton = ({ what, children = "✕", ...rest }) =>
  html`<${ListButton} kind="quiet" aria-label="Remove ${what}" ...${rest}>${children}<//>`;

/** A button that calls the server, and shows the error if that fails. */
export function ActionButton({ act, off, ...rest }) {
  const { run, busy, error } = useAction(act);
  return html`
    <${Button} off=${off || busy} onClick=${ignoreDoubleClick(run)} ...${rest} />
    <${Problem} error=${error} reveal />
  `;
}

export const Tabs = ({ label, tabs }) => html`
  <nav class="tabs" aria-label=${label}>
    ${tabs.map(({ title, link, current }) => html`
      <a href=${link} aria-current=${current ? "page" : undefined}>${title}</a>
    `)}
  </nav>
`;
