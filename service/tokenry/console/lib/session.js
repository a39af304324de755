import { createStore } from "./store.js";

const ROLES = ["reader", "writer", "admin"];
const STORED_KEY = "tokenry.key";

/** `{caller}` once admitted, `{refusal}` while a key is needed, and empty until that is known. */
export const session = createStore({});

export const can = (role) => ROLES.indexOf(session.get().caller?.role) >= ROLES.indexOf(role);

/** Whether a key reaches only some names. */
export const isScoped = ({ names, uses }) => Boolean(names || uses);

export const currentKey = () => sessionStorage.getItem(STORED_KEY);
export const keepKey = (key) => sessionStorage.setItem(STORED_KEY, key);

export function forgetKey(refusal = {}) {
  sessionStorage.removeItem(STORED_KEY);
  session.set({ refusal });
}
