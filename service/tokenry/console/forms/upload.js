import { refuseChanged, upload } from "../lib/api.js";
import { bytes } from "../lib/format.js";
import { html } from "../lib/html.js";
import { registryChanged } from "../lib/requests.js";
import { Button } from "../widgets/controls.js";
import { Note, Warnings } from "../widgets/feedback.js";
import { Field, Folded } from "./fields.js";
import { FilesField } from "./files.js";
import { Form, useDraft } from "./form.js";
import { asName, faultAt, reader } from "./reading.js";
import { readOptions, SchemaFields } from "./schema-fields.js";

const GENERIC_FILE = /^(tokenizer|vocab|merges|special_tokens|chat_template|tekken|spiece)/;

function suggestedName([first, ...others] = []) {
  if (!first || others.length || GENERIC_FILE.test(first.name)) return "";
  return asName(first.name.split(".")[0]);
}

/**
 * Sends files under a name, with progress. `prepare(name, options, files)` returns the route, the
 * query and the files to send, or nothing to send nothing. `done(stored, created)` words the
 * result. Success empties the form, so that no option is applied to the next files.
 */
export function UploadForm({ id, formats, options, prepare, onStored, done, ...form }) {
  const draft = useDraft(id);
  const name = draft.values.name ?? suggestedName(draft.values.files);

  async function send({ files, ...values }) {
    if (!files?.length) throw faultAt("files", "Drop or choose them first.");
    await refuseChanged(files);
    const checkedName = reader({ name }).newName("name");
    const request = await prepare(checkedName, readOptions(options, values), files);
    if (!request) return undefined;
    const controller = new AbortController();
    const onProgress = (progress) => draft.set({ transfer: { ...progress, controller } });
    onProgress({ loaded: 0, total: request[2].reduce((sum, file) => sum + file.size, 0) });
    const outcome = await upload(...request, { onProgress, signal: controller.signal }).finally(
      () => draft.set({ transfer: null }),
    );
    registryChanged();
    onStored?.(outcome.stored);
    return outcome;
  }
  const report = ({ stored, created }) => html`
    <${Note} kind="done">${done(stored, created)}<//>
    <${Warnings} warnings=${stored.warnings} />
  `;

  return html`
    <${Form} draft=${draft} act=${send} done=${report} resets ...${form}>
      <${FilesField} formats=${formats} />
      <${Field} name="name" value=${name} claims=${["corpus_exists"]} />
      <${Folded} summary="Options"><${SchemaFields} options=${options} /><//>
      ${draft.transfer && html`<${Transfer} ...${draft.transfer} />`}
    <//>
  `;
}

/** Once every byte is sent it is too late to cancel: the server may store the files anyway. */
const Transfer = ({ loaded, total, controller }) =>
  loaded < total
    ? html`
        <div class="row">
          <progress aria-label="Upload" value=${loaded} max=${total} />
          <small class="muted">${bytes(loaded)} of ${bytes(total)}</small>
          <${Button} kind="quiet" onClick=${() => controller.abort()}>Cancel<//>
        </div>
      `
    : html`
        <div class="row">
          <progress aria-label="Checking" /><small class="muted">Checking…</small>
        </div>
      `;
