// Which other programs give a version's ids.

import { get, path } from "../../lib/api.js";
import { html } from "../../lib/html.js";
import { useAnswer } from "../../lib/requests.js";
import { TextChip } from "../../tokens/spelling.js";
import { Answered, withCode } from "../../widgets/feedback.js";
import { Badge, Card } from "../../widgets/layout.js";

const STATUSES = {
  same: { kind: "succeeded", text: "same ids" },
  differs: { kind: "failed", text: "other ids" },
  unsupported: { text: "not supported" },
};

const target = ({ target: name, status, detail, example }) => html`
  <li>
    <h3>${name} <${Badge} kind=${STATUSES[status].kind}>${STATUSES[status].text}<//></h3>
    <p class="muted">${withCode(detail)}</p>
    ${example && html`<p>A text that differs: <${TextChip} text=${example} /></p>`}
  </li>
`;

export function Portability({ reference }) {
  const route = path`vocabularies/${reference}/portability`;
  const answer = useAnswer((signal) => get(route, {}, signal), [route]);
  return html`
    <${Card} title="Portability">
      <${Answered} answer=${answer}>
        ${({ items }) => html`<ul class="stack">${items.map(target)}</ul>`}
      <//>
    <//>
  `;
}
