// Connects fields to their values, and each error to the field that it is about.

import { createContext, html, useContext, useLayoutEffect, useState } from "../lib/html.js";

const Scope = createContext(null);

export const useScope = () => useContext(Scope);

/**
 * The fields inside take their `values` by name, and change them with `update(changes)`. Each
 * shows the part of `errors` that points at it. `messages` are as in `widgets/messages.js`.
 */
export function FieldScope({ values, update, errors, messages, children }) {
  const [fields] = useState(() => new Map());
  const scope = { values, update, errors: errors.filter(Boolean), messages, fields };
  return html`<${Scope.Provider} value=${scope}>${children}<//>`;
}

/**
 * Enters a field in its scope, and returns its `value`, `onValue` and any `fault`. A field is known
 * by the pointer `/name`, and by `claims`: further pointers, and codes of errors that have none.
 */
export function useField(id, { name, label, claims = [], value, onValue }) {
  const scope = useScope();
  const field = { id, label, claims: name ? [`/${name}`, ...claims] : claims };
  scope?.fields.set(id, field);
  useLayoutEffect(() => () => scope?.fields.delete(id), []);
  return {
    value: value ?? scope?.values[name],
    onValue: onValue ?? ((next) => scope.update({ [name]: next })),
    fault: scope?.errors.flatMap(faultsOf).find((fault) => fieldFor(scope, fault) === field),
  };
}

export const faultsOf = (error) =>
  (error.faults ?? [{ detail: error.message }]).map((fault) => ({ ...fault, code: error.code }));

/** The field whose pointer is nearest to the fault's. */
export function fieldFor({ fields }, { pointer = "", code }) {
  const steps = pointer.split("/");
  const wanted = [...steps.map((_, cut) => steps.slice(0, steps.length - cut).join("/")), code];
  return wanted
    .map((claim) => [...fields.values()].find(({ claims }) => claims.includes(claim)))
    .find(Boolean);
}
