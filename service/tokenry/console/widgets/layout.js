import { html, useId } from "../lib/html.js";

export function Card({ title, aside, kind = "", children }) {
  const id = useId();
  return html`
    <section class="card stack ${kind}" aria-labelledby=${id}>
      <header class="row spread"><h2 id=${id}>${title}</h2>${aside}</header>
      ${children}
    </section>
  `;
}

/** Each of `items` is `[name, value, explanation]`. One that is falsy is left out. */
const Definitions = ({ kind, items }) => html`
  <dl class=${kind}>
    ${items.filter(Boolean).map(([name, value, explanation]) => html`
      <div title=${explanation}><dt>${name}</dt><dd>${value}</dd></div>
    `)}
  </dl>
`;

export const Figures = ({ items }) => Definitions({ kind: "figures", items });
export const Facts = ({ items }) => Definitions({ kind: "facts", items });

export const Badge = ({ kind = "", children }) =>
  html`<span class="badge ${kind}">${children}</span>`;

/** A bar of `share` from 0 to 1, with an optional interval. The figure must stand beside it. */
export function Bar({ share, interval, series = 0 }) {
  const width = (part) => `${100 * part}%`;
  return html`
    <span class="bar" aria-hidden="true">
      <span class="fill series-${series}" style=${{ width: width(share) }} />
      ${interval && html`
        <span class="interval"
          style=${{ left: width(interval[0]), width: width(interval[1] - interval[0]) }} />
      `}
    </span>
  `;
}

export const Disclosure = ({ summary, children }) => html`
  <details><summary>${summary}</summary><div class="stack">${children}</div></details>
`;
