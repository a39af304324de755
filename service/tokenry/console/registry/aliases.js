import { get, path, put, remove } from "../lib/api.js";
import { authorship } from "../lib/format.js";
import { html } from "../lib/html.js";
import { registryChanged } from "../lib/requests.js";
import { can } from "../lib/session.js";
import { DeleteButton } from "../widgets/confirm.js";
import { Field, Form } from "../widgets/controls.js";
import { Card, Disclosure } from "../widgets/layout.js";

const routeOf = (name, alias) => path`vocabularies/${name}/aliases/${alias}`;

export function getAliases(versions, signal) {
  const routes = versions.flatMap(({ name, aliases }) =>
    aliases.map((each) => routeOf(name, each)),
  );
  return Promise.all(routes.sort().map((route) => get(route, {}, signal)));
}

/** An admin may point one at the `current` version. */
export function Aliases({ aliases, current: { name, version } }) {
  async function point({ alias }) {
    await put(routeOf(name, alias), { version });
    registryChanged();
  }

  return html`
    <${Card} title="Aliases">
      ${aliases.length
        ? aliases.map((each) => html`<${Alias} key=${each.alias} ...${each} />`)
        : html`<p class="muted">None. An alias lets callers follow a version that you choose.</p>`}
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
          consequence="Callers that ask for ${name}@${alias} will get an error." />
      `}
    </div>
    <${Disclosure} summary="History">
      <ol>
        ${moves.toReversed().map((move) => html`
          <li>
            ${move.version ? `To @${move.version} ` : "Deleted "}
            <small class="muted">${authorship(move)}</small>
          </li>
        `)}
      </ol>
    <//>
  </div>
`;
