// Who changed what, newest first.

import { Field, Select } from "../forms/fields.js";
import { FieldScope } from "../forms/scope.js";
import { dateAndTime } from "../lib/format.js";
import { html } from "../lib/html.js";
import { fieldsOf } from "../lib/openapi.js";
import { TYPING_MS } from "../lib/requests.js";
import { useView } from "../lib/view.js";
import { Card } from "../widgets/layout.js";
import { PagedTable } from "../widgets/table.js";

const COLUMNS = [
  { title: "Object", kind: "name", cell: (entry) => entry.object },
  { title: "Action", cell: (entry) => entry.action },
  { title: "Key", kind: "name", cell: (entry) => entry.created_by ?? "None" },
  { title: "When", kind: "muted nowrap", cell: (entry) => dateAndTime(entry.created_at) },
];

export function Audit() {
  const [view, update] = useView({ object: "", action: "", created_by: "" });
  const query = { ...view, object: view.object.trim(), created_by: view.created_by.trim() };
  const filter = (changes) => update({ ...changes, after: [] });
  const actions = fieldsOf("get /audit").action.enum;
  const isFiltered = Object.values(query).some(Boolean);

  return html`
    <${Card} title="Audit log">
      <${FieldScope} values=${view} update=${filter} errors=${[]}>
        <div class="inline-form">
          <${Field} name="object" type="search" placeholder="A name, or search.*" />
          <${Select} name="action" options=${[["", "Any"], ...actions]} />
          <${Field} name="created_by" label="Key" type="search" placeholder="Its name" />
        </div>
      <//>
      <${PagedTable} label="Changes" route="audit" query=${query} asking=${{ delay: TYPING_MS }}
        columns=${COLUMNS} stacks
        empty=${isFiltered ? "No change matches." : "Nothing has changed yet."} />
    <//>
  `;
}
