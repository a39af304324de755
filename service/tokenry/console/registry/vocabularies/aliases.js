import { Field } from "../../forms/fields.js";
import { Form, useDraft } from "../../forms/form.js";
import { reader } from "../../forms/reading.js";
import { get, getAll, path, put, remove } from "../../lib/api.js";
import { authorship } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { registryChanged } from "../../lib/requests.js";
import { can } from "../../lib/session.js";
import { confirm, DeleteButton } from "../../widgets/confirm.js";
import { Card, Disclosure } from "../../widgets/layout.js";

const routeOf = (name, alias) => path`vocabularies/${name}/aliases/${alias}`;

export function getAliases(versions, signal) {
  const routes = versions.flatMap(({ name, aliases }) =>
    aliases.map((each) => routeOf(name, each)),
  );
  return Promise.all(routes.sort().map((route) => get(route, {}, signal)));
}

/** An admin may point one at the `current` version. */
export function Aliases({ aliases, current: { name, version } }) {
  const draft = useDraft(`alias of ${name}`);
  async function point(values) {
    const alias = reader(values).newName("alias");
    // Someone else may have set it since this page was loaded.
    const versions = await getAll(path`vocabularies/${name}/versions`);
    const before = versions.find((each) => each.aliases.includes(alias))?.version ?? version;
    const question = {
      title: `Move ${alias} from @${before} to @${version}?`,
      text: `Every caller that asks for ${name}@${alias} would get ${name}@${version}.`,
      yes: "Move it",
      no: "Leave it",
    };
    if (before !== version && !(await confirm(question))) return false;
    await put(routeOf(name, alias), { version });
    registryChanged();
    return true;
  }

  return html`
    <${Card} title="Aliases">
      ${aliases.length
        ? aliases.map((each) => html`<${Alias} key=${each.alias} ...${each} />`)
        : html`<p class="muted">None. An alias lets callers follow a version that you choose.</p>`}
      ${can("admin") && html`
        <${Form} draft=${draft} act=${point} submit="Point at @${version}" layout="inline-form"
          about=${version} resets>
          <${Field} name="alias" placeholder="production"
            claims=${["invalid_name", "reserved_alias"]} />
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
