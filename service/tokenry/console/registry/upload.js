import { upload } from "../lib/api.js";
import { bytes } from "../lib/format.js";
import { html, useState } from "../lib/html.js";
import { registryChanged } from "../lib/requests.js";
import { Button, Field, Form } from "../widgets/controls.js";
import { Note, Warnings } from "../widgets/feedback.js";
import { Card, Disclosure } from "../widgets/layout.js";

const LISTED_FILES = 6;
const GENERIC_FILE = /^(tokenizer|vocab|merges|special_tokens|chat_template)/;

// A file that misses the drop zone would otherwise replace the console in its tab.
for (const type of ["dragover", "drop"]) {
  addEventListener(
    type,
    (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
  );
}

function suggestedName([first, ...others]) {
  if (!first || others.length || GENERIC_FILE.test(first.name)) return "";
  const [stem] = first.name.toLowerCase().split(".");
  const words = stem.match(/[a-z0-9]+/g) ?? [];
  return words.join("-").slice(0, 64).replace(/-$/, "");
}

/**
 * Sends files under a name, with progress. `target(name, options)` gives the route and the query,
 * where `options` are the values of the fields in `children`. `done(stored, created)` reports.
 */
export function UploadCard({ title, formats, submit, target, done, children }) {
  const [files, setFiles] = useState([]);
  const [typedName, setTypedName] = useState(null);
  const [transfer, setTransfer] = useState(null);
  const [outcome, setOutcome] = useState(null);
  const name = typedName ?? suggestedName(files);

  async function send(options) {
    if (!files.length) throw new Error("Drop or choose the files first.");
    const controller = new AbortController();
    const onProgress = (progress) => setTransfer({ ...progress, controller });
    setOutcome(null);
    onProgress({ loaded: 0, total: files.reduce((sum, file) => sum + file.size, 0) });
    try {
      setOutcome(
        await upload(...target(name, options), files, { onProgress, signal: controller.signal }),
      );
    } finally {
      setTransfer(null);
    }
    setFiles([]);
    setTypedName(null);
    registryChanged();
  }

  return html`
    <${Card} title=${title}>
      <${Form} act=${send} submit=${submit}>
        <${DropZone} formats=${formats} files=${files} onFiles=${setFiles} />
        <${Field} label="Name" required value=${name} onValue=${setTypedName} />
        <${Disclosure} summary="Options">${children}<//>
        ${transfer && html`<${Transfer} ...${transfer} />`}
      <//>
      ${outcome && html`
        <${Note} kind="done">${done(outcome.stored, outcome.created)}<//>
        <${Warnings} warnings=${outcome.stored.warnings} />
      `}
    <//>
  `;
}

function DropZone({ formats, files, onFiles }) {
  const [over, setOver] = useState(false);
  const [hadFolder, setHadFolder] = useState(false);

  function take(given, folder = false) {
    setHadFolder(folder);
    if (!folder) onFiles([...given]);
  }
  function onDrop(event) {
    event.preventDefault();
    setOver(false);
    const { items, files: dropped } = event.dataTransfer;
    take(
      dropped,
      [...items].some((item) => item.webkitGetAsEntry()?.isDirectory),
    );
  }
  function onChange({ target }) {
    take(target.files);
    target.value = ""; // so that the same file can be chosen again
  }

  return html`
    <label class="drop-zone ${over ? "over" : ""}" onDrop=${onDrop}
      onDragOver=${() => setOver(true)} onDragLeave=${() => setOver(false)}>
      <input type="file" multiple class="unseen" onChange=${onChange} />
      <strong>Drop files here, or <span class="link">choose them</span></strong>
      <small class="muted">${formats}</small>
    </label>
    ${hadFolder && html`<${Note} kind="error">Open the folder, and drop the files in it.<//>`}
    ${files.length > 0 && html`
      <ul aria-label="Chosen files">
        ${files.slice(0, LISTED_FILES).map((file) => html`
          <li class="row spread">
            <bdi>${file.name}</bdi><small class="muted">${bytes(file.size)}</small>
          </li>
        `)}
        ${files.length > LISTED_FILES && html`<li>and ${files.length - LISTED_FILES} more</li>`}
      </ul>
    `}
  `;
}

/** Once every byte is sent, the server may store the files whether or not the browser waits. */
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
