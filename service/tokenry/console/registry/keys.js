import { given, identify, path, post, remove } from "../lib/api.js";
import { authorship } from "../lib/format.js";
import { html, useState } from "../lib/html.js";
import { registryChanged } from "../lib/requests.js";
import { forgetKey, keepKey, session } from "../lib/session.js";
import { DeleteButton } from "../widgets/confirm.js";
import { Field, Form, Select } from "../widgets/controls.js";
import { Note } from "../widgets/feedback.js";
import { Badge, Card } from "../widgets/layout.js";
import { PagedTable } from "../widgets/table.js";
import { ListAndForm } from "./parts.js";

const ROLES = [
  ["reader", "reader: tokenize, estimate, export"],
  ["writer", "writer: also upload and train"],
  ["admin", "admin: also ledgers, deleting, keys"],
];

const isOwn = (key) => key.name === session.get().caller?.name;

function revokeButton(key) {
  async function revoke() {
    await remove(path`keys/${key.id}`);
    if (isOwn(key)) forgetKey();
  }
  const consequence = isOwn(key)
    ? "This is the key that you are using. You will need another to get back in."
    : "Whoever holds it is refused within a second.";
  return html`<${DeleteButton} verb="Revoke" what=${key.name} act=${revoke}
    consequence=${consequence} />`;
}

const COLUMNS = [
  { title: "Name", cell: (key) => html`${key.name} ${isOwn(key) && html`<${Badge}>yours<//>`}` },
  { title: "Role", cell: (key) => key.role },
  { title: "Made", kind: "muted nowrap minor", cell: authorship },
  { title: "Actions", kind: "actions", cell: revokeButton },
];

export function Keys() {
  const list = html`
    <${Card} title="Keys">
      <${PagedTable} label="Keys" route="keys" columns=${COLUMNS}
        empty="There is none, so any program on the server's machine is an admin." />
    <//>
  `;
  return html`<${ListAndForm} list=${list} form=${html`<${NewKey} />`} />`;
}

function NewKey() {
  const [made, setMade] = useState();
  const open = session.use().caller?.open;

  async function make(values) {
    const key = await post("keys", given(values));
    setMade(key);
    if (open) {
      keepKey(key.key);
      await identify();
    }
    registryChanged();
  }

  return html`
    <${Card} title="Make a key">
      ${open && html`
        <${Note} kind="warning">
          The first key closes this server for good, so it is an admin's. This tab will go on
          with it.
        <//>
      `}
      <${Form} act=${make} submit="Make key">
        <${Field} label="Name" name="name" hint="It signs what the key makes." />
        <${Select} key=${open} label="Role" name="role" options=${open ? ["admin"] : ROLES} />
      <//>
      ${made && html`
        <${Note} kind="done">
          <p>Copy the key for ${made.name}. It is not shown again.</p>
          <code class="secret">${made.key}</code>
        <//>
      `}
    <//>
  `;
}
