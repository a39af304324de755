import { get, path, put, remove } from "../lib/api.js";
import { authorship } from "../lib/format.js";
import { html } from "../lib/html.js";
import { registryChanged, useStored } from "../lib/requests.js";
import { can } from "../lib/session.js";
import { DeleteButton } from "../widgets/confirm.js";
import { Field, Form } from "../widgets/controls.js";
import { Answered } from "../widgets/feedback.js";
import { Card, Disclosure } from "../widgets/layout.js";

const routeOf = (name, alias) => path`vocabularies/${name}/aliases/${alias}`;

/** The aliases of every version of a name. An admin may point one at `current`. */
export function Aliases({ versions, current: { name, version } }) {
  const aliases = versions.flatMap((each) => each.aliases).sort();
  const answer = useStored(
    (signal) => Promise.all(aliases.map((alias) => get(routeOf(name, alias), {}, signal))),
    [name, aliases],
  );
  async function point({ alias }) {
    await put(routeOf(name, alias), { version });
    registryChanged();
  }

  return html`
    <${Card} title="Aliases">
      <${Answered} answer=${answer}>${(found) =>
        found.length
          ? found.map((each) => html`<${Alias} key=${each.alias} ...${each} />`)
          : html`<p class="muted">None. An alias lets callers follow a version that you choose.</p>`}
      <//>
      ${can("admin") && html`
        <${Form} act=${point} submit="Point at @${version}" layout="inline-form">
          <${Field} label="Alias" name="alias" required placeholder="production" />
        <//>
      `}
    <//>
  `;
}

const Alias = ({ name, alias, version, moves }) => html`
  <div>
    <div class="row spread">
      <span><strong>${alias}</strong> → @${version}</span>
      ${can("admin") && html`
        <${DeleteButton} what="the alias ${alias}" act=${() => remove(routeOf(name, alias))}
          consequence="Callers that ask for ${name}@${alias} will get an error. The version stays." />
      `}
    </div>
    <${Disclosure} summary="History">
      <ol>
        ${moves.toReversed().map((move) => html`
          <li>
            ${move.version ? `To @${move.version}` : "Deleted"} <small class="muted">${authorship(move)}</small>
          </li>
        `)}
      </ol>
    <//>
  </div>
`;
