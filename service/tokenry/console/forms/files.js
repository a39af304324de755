// A field that takes files, by drop or from the file dialog.

import { bytes } from "../lib/format.js";
import { html, useState } from "../lib/html.js";
import { ListButton, RemoveButton } from "../widgets/controls.js";
import { Note } from "../widgets/feedback.js";
import { useInput } from "./fields.js";

const LISTED_FILES = 6;

// A file that misses the drop zone would otherwise replace the console in its tab.
for (const type of ["dragover", "drop"]) {
  addEventListener(
    type,
    (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
  );
}

export const hasFolder = ({ items }) =>
  [...items].some((item) => item.webkitGetAsEntry()?.isDirectory);

/**
 * Its value is a list of `File`s, and `formats` says what they may be. Files join those chosen
 * before and replace only their namesakes, unless the field `replaces` them all.
 */
export function FilesField({ formats, replaces, ...field }) {
  const { value: files = [], onValue, input, fault } = useInput({ name: "files", ...field });
  const [over, setOver] = useState(false);
  const [hadFolder, setHadFolder] = useState(false);

  function take(taken, folder = false) {
    setHadFolder(folder);
    if (folder || !taken.length) return;
    const names = new Set([...taken].map(({ name }) => name));
    onValue([...(replaces ? [] : files.filter(({ name }) => !names.has(name))), ...taken]);
  }
  function onDrop(event) {
    event.preventDefault();
    event.stopPropagation();
    setOver(false);
    take(event.dataTransfer.files, hasFolder(event.dataTransfer));
  }
  function onChange({ target }) {
    take(target.files);
    target.value = ""; // so that the same file can be chosen again
  }

  return html`
    <label class="drop-zone ${over ? "over" : ""}" onDrop=${onDrop}
      onDragOver=${() => setOver(true)} onDragLeave=${() => setOver(false)}>
      <input type="file" multiple class="unseen" onChange=${onChange} ...${input} />
      <strong>Drop files here, or <span class="link">choose them</span></strong>
      <small class="muted">${formats}</small>
    </label>
    ${fault}
    ${hadFolder && html`<${Note} kind="error">Open the folder, and drop the files in it.<//>`}
    ${files.length > 0 && html`<${Chosen} files=${files} onValue=${onValue} />`}
  `;
}

const Chosen = ({ files, onValue }) => html`
  <ul class="chosen-files" aria-label="Chosen files">
    ${files.slice(0, LISTED_FILES).map((file, index) => html`
      <li>
        <bdi>${file.name}</bdi><small class="muted number">${bytes(file.size)}</small>
        <${RemoveButton} what=${file.name} onClick=${() => onValue(files.toSpliced(index, 1))} />
      </li>
    `)}
    ${files.length > LISTED_FILES && html`
      <li>
        <span>and ${files.length - LISTED_FILES} more</span>
        <${ListButton} kind="quiet" onClick=${() => onValue([])}>Remove all<//>
      </li>
    `}
  </ul>
`;
