import { createStore } from "./store.js";

const STORED_THEME = "tokenry.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (systemIsDark.matches ? "dark" : "light");

export const theme = createStore(null);

function apply() {
  const chosen = localStorage.getItem(STORED_THEME) ?? systemTheme();
  document.documentElement.dataset.theme = chosen;
  theme.set(chosen);
}

/** Choosing the system's own theme goes back to following the system. */
export function chooseTheme(chosen) {
  if (chosen === systemTheme()) localStorage.removeItem(STORED_THEME);
  else localStorage.setItem(STORED_THEME, chosen);
  apply();
}

systemIsDark.addEventListener("change", apply);
apply();
