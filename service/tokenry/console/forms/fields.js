// Labelled inputs. One with a `name` takes its value from its scope, unless it is given `value` and
// `onValue`. Its label is that of the name, unless it is given one.

import { shortened } from "../lib/format.js";
import { html, useId, useLayoutEffect, useRef, useState } from "../lib/html.js";
import { labelOf } from "../lib/labels.js";
import { Button } from "../widgets/controls.js";
import { Message, useReveal } from "../widgets/feedback.js";
import { useField, useScope } from "./scope.js";

/** What every kind of field needs: its value, the attributes of its input, and its message. */
export function useInput({ name, label = labelOf(name), hint, claims, options, ...rest }) {
  const { value: ownValue, onValue: ownOnValue, ...attributes } = rest;
  const id = useId();
  const field = { name, label, claims, value: ownValue, onValue: ownOnValue };
  const { value, onValue, fault } = useField(id, field);
  const described = [hint && `${id}-hint`, fault && `${id}-fault`].filter(Boolean);
  return {
    label,
    value,
    onValue,
    input: {
      id,
      name,
      "aria-describedby": described.join(" ") || undefined,
      "aria-invalid": fault && true,
      ...attributes,
    },
    hint: hint && html`<small id="${id}-hint" class="muted">${hint}</small>`,
    fault: fault && html`<${Fault} id="${id}-fault" ...${{ label, options, fault }} />`,
  };
}

function Fault({ id, label, options, fault }) {
  return html`
    <p ref=${useReveal(fault.detail)} id=${id} class="fault" role="alert">
      <strong>${label}: </strong><${Message} ...${fault} options=${options} />
    </p>
  `;
}

/** `data-set` tells `Folded` what to list. */
export function Field({ tag = "input", ...field }) {
  const { label, value = "", onValue, input, hint, fault } = useInput(field);
  const shown = field.options?.find(([each]) => each === value)?.[1] ?? value;
  return html`
    <div class="field" data-set=${value.trim() ? `${label}: ${shortened(shown, 24)}` : undefined}>
      <label for=${input.id}>${label}</label>
      <${tag} autocomplete="off" autocapitalize="off" spellcheck=${false} value=${value}
        onInput=${(event) => onValue(event.target.value)} ...${input} />
      ${hint}
    </div>
    ${fault}
  `;
}

export const TextArea = (field) =>
  html`<${Field} tag="textarea" dir="auto" style=${{ "--rows": field.rows }} ...${field} />`;

export const NumberField = (field) => html`<${Field} inputmode="numeric" ...${field} />`;
export const DecimalField = (field) => html`<${Field} inputmode="decimal" ...${field} />`;

const asPair = (option) => (Array.isArray(option) ? option : [option, option]);

/** An option is a value, or `[value, label]`. A value that is not among them is shown too. */
export function Select({ options, ...field }) {
  const scope = useScope();
  const value = field.value ?? scope.values[field.name] ?? "";
  const pairs = options.map(asPair);
  if (!pairs.some(([each]) => each === value)) pairs.unshift([value, value || "Choose…"]);
  return html`
    <${Field} tag="select" options=${pairs} ...${field}>
      ${pairs.map(([each, label]) => html`<option key=${each} value=${each}>${label}</option>`)}
    <//>
  `;
}

/** A list from which to add. Typing in a closed list passes other options, so it adds on demand. */
export function AddFromList({ onAdd, ...field }) {
  const [chosen, setChosen] = useState("");
  function add() {
    if (chosen) onAdd(chosen);
    setChosen("");
  }
  function onKeyDown(event) {
    if (event.key !== "Enter" || !chosen) return;
    event.preventDefault();
    add();
  }
  return html`
    <div class="inline-form">
      <${Select} value=${chosen} onValue=${setChosen} onKeyDown=${onKeyDown} ...${field} />
      <${Button} off=${!chosen} onClick=${add}>Add<//>
    </div>
  `;
}

/** Its value is "true" or "", so that it fits in a URL. */
export function Check(field) {
  const { label, value, onValue, input, hint, fault } = useInput(field);
  return html`
    <div class="field tight" data-set=${value === "true" ? label : undefined}>
      <label class="check">
        <input type="checkbox" checked=${value === "true"} ...${input}
          onChange=${(event) => onValue(event.target.checked ? "true" : "")} />
        ${label}
      </label>
      ${hint}
    </div>
    ${fault}
  `;
}

/** Its value is a list, in the order ticked. One that is ticked stays listed if its option goes. */
export function CheckList({ options, ...field }) {
  const { label, value = [], onValue, input, hint, fault } = useInput(field);
  const pairs = options.map(asPair);
  const gone = value.filter((ticked) => !pairs.some(([each]) => each === ticked)).map(asPair);
  const toggle = (each) =>
    onValue(value.includes(each) ? value.filter((other) => other !== each) : [...value, each]);
  return html`
    <fieldset class="field" tabindex="-1" ...${input}
      data-set=${value.length ? `${label}: ${value.length}` : undefined}>
      <legend>${label}</legend>
      <div class="check-list">
        ${[...gone, ...pairs].map(([each, text]) => html`
          <label key=${each} class="check">
            <input type="checkbox" checked=${value.includes(each)} onChange=${() => toggle(each)} />
            ${text}
          </label>
        `)}
      </div>
      ${pairs.length > 6 && value.length > 0 && html`<small>Ticked: ${value.join(", ")}</small>`}
      ${hint}
    </fieldset>
    ${fault}
  `;
}

/** Radio buttons drawn as one control. `options` has a label for each value. */
export function Choice({ options, ...field }) {
  const { label, value, onValue, input, fault } = useInput(field);
  const option = ([each, text]) => html`
    <label>
      <input type="radio" name=${input.id} checked=${each === value}
        onChange=${() => onValue(each)} />
      ${text}
    </label>
  `;
  return html`
    <fieldset class="field" tabindex="-1" ...${input}>
      <legend>${label}</legend>
      <div class="choice">${Object.entries(options).map(option)}</div>
    </fieldset>
    ${fault}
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

/** Fields that can be folded away. The summary lists those that are set, so none applies unseen. */
export function Folded({ summary, children }) {
  const details = useRef();
  const [set, setSet] = useState("");
  useScope(); // renders this again when a value changes
  useLayoutEffect(() => {
    const fields = [...details.current.querySelectorAll("[data-set]")];
    setSet(fields.map((field) => field.dataset.set).join(" · "));
  });
  return html`
    <details ref=${details}>
      <summary>${summary}${set && html`<small class="in-use">${set}</small>`}</summary>
      <div class="stack">${children}</div>
    </details>
  `;
}
