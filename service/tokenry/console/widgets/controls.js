// A field with `onValue` is held by its page. One with only a `name` is read when its form is sent.

import { html, useId } from "../lib/html.js";
import { useAction } from "../lib/requests.js";
import { Problem } from "./feedback.js";

/** `off` keeps the button's place in the tab order, where `disabled` would drop the focus. */
export const Button = ({ kind = "", off, onClick, ...rest }) => html`
  <button type="button" class="button ${kind}" aria-disabled=${Boolean(off)}
    onClick=${off ? undefined : onClick} ...${rest} />
`;

/** A button that does something slow, and shows why if that fails. */
export function ActionButton({ act, ...rest }) {
  const { run, busy, error } = useAction(act);
  return html`
    <${Button} off=${busy} onClick=${() => run()} ...${rest} />
    <${Problem} error=${error} />
  `;
}

/** Calls `act(values, formData)`. What was typed stays if that fails. */
export function Form({ act, submit, children, layout = "stack" }) {
  const { run, busy, error } = useAction(act);
  function onSubmit(event) {
    event.preventDefault();
    const data = new FormData(event.target);
    run(Object.fromEntries(data), data);
  }
  return html`
    <form class=${layout} onSubmit=${onSubmit}>
      ${children}
      <div class="row"><${Button} type="submit" kind="primary" off=${busy}>${submit}<//></div>
      <${Problem} error=${error} />
    </form>
  `;
}

export function Field({ label, hint, tag = "input", onValue, ...rest }) {
  const id = useId();
  return html`
    <div class="field">
      <label for=${id}>${label}</label>
      <${tag} id=${id} aria-describedby=${hint && `${id}-hint`} autocomplete="off"
        autocapitalize="off" spellcheck=${false}
        onInput=${onValue && ((event) => onValue(event.target.value))} ...${rest} />
      ${hint && html`<small id="${id}-hint" class="muted">${hint}</small>`}
    </div>
  `;
}

export const TextArea = (field) =>
  html`<${Field} tag="textarea" dir="auto" style=${{ "--rows": field.rows }} ...${field} />`;

export const NumberField = (field) => html`<${Field} inputmode="numeric" ...${field} />`;

/** An option is a value, or `[value, label]`. A `value` that is not among them is shown too. */
export function Select({ options, ...field }) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  if (field.value && !pairs.some(([value]) => value === field.value)) {
    pairs.push([field.value, field.value]);
  }
  return html`
    <${Field} tag="select" ...${field}>
      ${pairs.map(([value, label]) => html`<option key=${value} value=${value}>${label}</option>`)}
    <//>
  `;
}

export const Check = ({ label, onValue, ...rest }) => html`
  <label class="check">
    <input type="checkbox" onChange=${(event) => onValue?.(event.target.checked)} ...${rest} />
    ${label}
  </label>
`;

export const CheckList = ({ label, name, options, checked }) => html`
  <fieldset class="field">
    <legend>${label}</legend>
    <div class="check-list">
      ${options.map((each) => html`
        <${Check} key=${each} name=${name} value=${each} label=${each}
          defaultChecked=${each === checked} />
      `)}
    </div>
  </fieldset>
`;

/** Radio buttons drawn as one control. `options` has a label for each value. */
export function Choice({ label, options, value, onValue }) {
  const name = useId();
  const option = ([each, text]) => html`
    <label>
      <input type="radio" name=${name} checked=${each === value} onChange=${() => onValue(each)} />
      ${text}
    </label>
  `;
  return html`
    <fieldset class="field">
      <legend>${label}</legend>
      <div class="choice">${Object.entries(options).map(option)}</div>
    </fieldset>
  `;
}

export function Slider({ label, shown, onValue, ...range }) {
  const id = useId();
  return html`
    <div class="field slider">
      <label for=${id}>${label}</label><span aria-hidden="true">${shown}</span>
      <input id=${id} type="range" aria-valuetext=${shown} ...${range}
        onInput=${(event) => onValue(event.target.valueAsNumber)} />
    </div>
  `;
}

export const Tabs = ({ label, tabs }) => html`
  <nav class="tabs" aria-label=${label}>
    ${tabs.map(({ title, link, current }) => html`
      <a href=${link} aria-current=${current ? "page" : undefined}>${title}</a>
    `)}
  </nav>
`;
