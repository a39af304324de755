import { Field, Folded, Select } from "../forms/fields.js";
import { Form, useDraft } from "../forms/form.js";
import { reader } from "../forms/reading.js";
import { optionsOf, readOptions, SchemaFields } from "../forms/schema-fields.js";
import { getAll, identify, path, post, remove } from "../lib/api.js";
import { authorship, dateAndTime } from "../lib/format.js";
import { html, useLayoutEffect, useState } from "../lib/html.js";
import { labelOf } from "../lib/labels.js";
import { fieldsOf } from "../lib/openapi.js";
import { registryChanged } from "../lib/requests.js";
import { forgetKey, isScoped, keepKey, session } from "../lib/session.js";
import { confirm, DeleteButton } from "../widgets/confirm.js";
import { Note } from "../widgets/feedback.js";
import { Badge, Card } from "../widgets/layout.js";
import { PagedTable } from "../widgets/table.js";
import { ListAndForm } from "./parts.js";

const ROLES = {
  reader: "reader: tokenize, estimate, export",
  writer: "writer: also upload and train",
  admin: "admin: also ledgers, deleting, keys",
};

const SCOPE = ["names", "uses", "storage"];

const isOwn = (key) => key.name === session.get().caller?.name;

const hasExpired = ({ expires_at }) => expires_at && new Date(expires_at) <= new Date();

const managesAllKeys = (key) => key.role === "admin" && !isScoped(key) && !hasExpired(key);
const getAdmins = async () => (await getAll("keys")).filter(managesAllKeys);

/** Resolves to whether to make a key. It asks if every admin key would then be one that expires. */
async function mayMake(key) {
  if (!key.expires_at || !managesAllKeys(key)) return true;
  if ((await getAdmins()).some(({ expires_at }) => !expires_at)) return true;
  return confirm({
    title: "Let every admin key expire?",
    text: html`
      No admin key would last. Once they have expired, nobody can manage keys until someone runs
      ${" "}<code>tokenry keys create</code> on the server.
    `,
    yes: "Make it anyway",
    no: "Change the expiry",
  });
}

async function consequenceOfRevoking(key) {
  const admins = await getAdmins();
  if (admins.length === 1 && admins[0].id === key.id) {
    return html`
      This is the last admin key. Nobody could then manage keys here, until someone runs
      ${" "}<code>tokenry keys create</code> on the server. Make another admin key first.
    `;
  }
  return isOwn(key)
    ? "This is the key that you are using. You will need another to get back in."
    : "Whoever holds it is refused within a second.";
}

function revokeButton(key) {
  async function revoke() {
    await remove(path`keys/${key.id}`);
    if (isOwn(key)) forgetKey();
  }
  return html`<${DeleteButton} verb="Revoke" what=${key.name} act=${revoke}
    consequence=${() => consequenceOfRevoking(key)} />`;
}

function expiry(key) {
  if (hasExpired(key)) return html`<${Badge} kind="failed">expired<//>`;
  return key.expires_at ? dateAndTime(key.expires_at) : "Never";
}

function scopeOf(key) {
  const parts = SCOPE.filter((part) => key[part]?.length);
  const lines = parts.map((part) => `${labelOf(part)}: ${key[part].join(", ")}`);
  if (isScoped(key) && !lines.length) lines.push("No names");
  return lines.map((line) => html`<small class="muted excerpt">${line}</small>`);
}

const COLUMNS = [
  {
    title: "Name",
    kind: "name",
    cell: (key) => html`${key.name} ${isOwn(key) && html`<${Badge}>yours<//>`}`,
  },
  { title: "Role", kind: "name", cell: (key) => html`<div>${key.role}${scopeOf(key)}</div>` },
  { title: "Expires", cell: expiry },
  { title: "Rate limit", kind: "minor", cell: (key) => key.rate_limit ?? "The server's" },
  { title: "Made", kind: "muted nowrap minor", cell: authorship },
  { title: "Actions", kind: "actions", cell: revokeButton },
];

export function Keys() {
  const list = html`
    <${Card} title="Keys">
      <${PagedTable} label="Keys" route="keys" columns=${COLUMNS} stacks
        empty="There is none, so any program on the server's machine is an admin." />
    <//>
  `;
  return html`<${ListAndForm} list=${list} form=${html`<${NewKey} />`} />`;
}

function NewKey() {
  const [made, setMade] = useState();
  const open = session.use().caller?.open;
  const fields = fieldsOf("post /keys");
  const roles = open ? ["admin"] : fields.role.enum;
  const scope = optionsOf(fields, {}).filter(([name]) => !open && SCOPE.includes(name));
  const draft = useDraft("key", { role: roles[0] });
  // A secret under an error would pass for that of the key which was refused.
  useLayoutEffect(() => void (draft.error && setMade()), [draft.error]);

  async function make(values) {
    const read = reader(values);
    const request = {
      name: read.text("name") && read.newName("name"),
      role: values.role,
      expires_at: read.text("expires_at") && new Date(values.expires_at).toISOString(),
      rate_limit: read.text("rate_limit"),
      ...readOptions(scope, values),
    };
    if (!(await mayMake(request))) return undefined;
    const key = await post("keys", request);
    setMade(key);
    if (open) {
      keepKey(key.key);
      await identify();
    }
    registryChanged();
    return key;
  }

  return html`
    <${Card} title="Make a key">
      ${open && html`
        <${Note} kind="warning">
          From its first key on, this server always needs one, so that key is an admin's. This tab
          will use it.
        <//>
      `}
      <${Form} draft=${draft} act=${make} submit="Make key" resets>
        <${Field} name="name" hint="It is recorded with everything that the key makes." />
        <${Select} name="role" options=${roles.map((role) => [role, ROLES[role] ?? role])} />
        ${!open && html`
          <${Folded} summary="Scope">
            <p class="muted">With no “Names” and no “Uses”, the key reaches everything.</p>
            <${SchemaFields} options=${scope} />
          <//>
        `}
        <${Folded} summary="Limits">
          <${Field} name="expires_at" type="datetime-local" hint="In your time zone." />
          <${Field} name="rate_limit" placeholder="100/second" />
        <//>
      <//>
      ${made && html`
        <${Note} kind="done" reveal=${made}>
          <p>Copy the key for ${made.name}. It is not shown again.</p>
          <code class="secret">${made.key}</code>
        <//>
      `}
    <//>
  `;
}
