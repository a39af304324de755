// A form that is submitted. What was typed, and what came of it, outlast a visit to another page.

import { html, useLayoutEffect, useRef } from "../lib/html.js";
import { createStore } from "../lib/store.js";
import { Button, ignoreDoubleClick } from "../widgets/controls.js";
import { Problem, useReveal } from "../widgets/feedback.js";
import { faultAt } from "./reading.js";
import { FieldScope } from "./scope.js";

const drafts = new Map();

export const forgetDrafts = () => drafts.clear();

/** Keeps what was typed, and drops the errors and results that an earlier key met. */
export function forgetOutcomes() {
  for (const key of drafts.keys()) draftOf(key).update({});
}

/** The state of the form called `key`: its `values`, and `busy`, `error` or `result`. */
export function draftOf(key, initial = {}) {
  if (!drafts.has(key)) drafts.set(key, createStore({ values: {} }));
  const store = drafts.get(key);
  const set = (changes) => store.set({ ...store.get(), ...changes });
  return {
    store,
    set,
    ...store.get(),
    values: { ...initial, ...store.get().values },
    // An error or a result is about the values that were sent, so an edit clears it.
    update: (changes) =>
      set({ values: { ...store.get().values, ...changes }, error: null, result: null }),
  };
}

export function useDraft(key, initial) {
  draftOf(key).store.use();
  return draftOf(key, initial);
}

/**
 * Calls `act(values)`, and shows `done(result)` if that returns anything. With `resets`, success
 * empties the form. `about` lists any inputs from outside the form: once they change, the outcome
 * is no longer shown. `off` prevents submitting.
 */
export function Form({ draft, act, submit, done, resets, about, off, children, ...rest }) {
  const { messages, layout = "stack" } = rest;
  const form = useRef();
  const subject = JSON.stringify(about);
  const { error, result } = draft.subject === subject ? draft : {};

  async function onSubmit(event) {
    event.preventDefault();
    if (off || draft.store.get().busy) return;
    draft.set({ busy: true, error: null, result: null, subject });
    try {
      refuseHalfFilled(form.current);
      const result = await act(draft.values);
      draft.set({ busy: false, result, ...(resets && result && { values: typedSince(draft) }) });
    } catch (error) {
      draft.set({ busy: false, error });
    }
  }
  useLayoutEffect(() => form.current.querySelector("[aria-invalid]")?.focus(), [error]);

  return html`
    <${FieldScope} values=${draft.values} update=${draft.update} errors=${[error]}
      messages=${messages}>
      <form ref=${form} class=${layout} novalidate onSubmit=${onSubmit}>
        ${children}
        <div class="row">
          <${Button} type="submit" kind="primary" off=${off || draft.busy}
            onClick=${ignoreDoubleClick()}>${submit}<//>
        </div>
        <${Problem} error=${error} reveal />
      </form>
      ${result && done && html`<${Outcome}>${done(result)}<//>`}
    <//>
  `;
}

/** A browser gives a half-filled input, such as a date with no time, the value of an empty one. */
function refuseHalfFilled(form) {
  const input = [...form.elements].find(({ validity }) => validity?.badInput);
  if (input) throw faultAt(input.name, "Fill in every part of this, or clear them all.");
}

/** The values that have changed since `draft` was read, such as during an upload. */
const typedSince = ({ store, values }) =>
  Object.fromEntries(Object.entries(store.get().values).filter(([n, now]) => now !== values[n]));

const Outcome = ({ children }) => html`<div ref=${useReveal(true)} class="stack">${children}</div>`;
