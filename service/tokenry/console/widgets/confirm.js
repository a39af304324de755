import { html, useLayoutEffect, useRef } from "../lib/html.js";
import { registryChanged, useAction } from "../lib/requests.js";
import { createStore } from "../lib/store.js";
import { Button } from "./controls.js";
import { Problem } from "./feedback.js";

const pending = createStore(null);

/** A button that asks before it calls `act`. */
export const DeleteButton = ({ verb = "Delete", what, consequence, act }) => html`
  <${Button} kind="quiet danger" aria-label="${verb} ${what}"
    onClick=${() => pending.set({ verb, what, consequence, act })}>${verb}<//>
`;

export function ConfirmDialog() {
  const question = pending.use();
  return question && html`<${Question} ...${question} />`;
}

function Question({ verb, what, consequence, act }) {
  const dialog = useRef();
  const close = () => dialog.current?.close();
  const { run, busy, error } = useAction(async () => {
    await act();
    close();
    registryChanged();
  });
  useLayoutEffect(() => dialog.current.showModal(), []);

  return html`
    <dialog ref=${dialog} class="card" aria-labelledby="question"
      onClose=${() => pending.set(null)}>
      <div class="stack">
        <h2 id="question">${verb} ${what}?</h2>
        <p>${consequence}</p>
        <${Problem} error=${error} />
        <div class="row end">
          <${Button} onClick=${close}>Keep it<//>
          <${Button} kind="primary danger" off=${busy} onClick=${() => run()}>${verb}<//>
        </div>
      </div>
    </dialog>
  `;
}
