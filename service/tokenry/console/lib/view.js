// The view lives in the URL's fragment, which a browser sends to no server and so to no log.

import { createStore } from "./store.js";

// Browsers refuse a page that rewrites its URL on every frame.
const REWRITE_PAUSE_MS = 300;

function parse(fragment) {
  const [, path, query] = fragment.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { path, query: new URLSearchParams(query) };
}

export const route = createStore(parse(location.hash));

/** An array in `values` repeats its name. */
export function linkTo(path, values = {}) {
  const pairs = Object.entries(values).flatMap(([name, value]) =>
    [value].flat().map((each) => [name, each]),
  );
  return spell({ path, query: new URLSearchParams(pairs) });
}

export const spell = ({ path, query }) => `#/${path}${query.size ? "?" : ""}${query}`;

export function go(link) {
  rewrite();
  history.pushState(null, "", link);
  route.set(parse(link));
}

/**
 * The page's values, and a function that changes some. A value is a string, or a list of them
 * where its default is one. A default is left out of the URL.
 */
export function useView(defaults) {
  const { path, query } = route.use();
  const read = ([name, fallback]) => {
    if (!query.has(name)) return [name, fallback];
    return [name, Array.isArray(fallback) ? query.getAll(name) : query.get(name)];
  };

  function update(changes) {
    if (route.get().path !== path) return;
    const next = new URLSearchParams(route.get().query);
    for (const [name, value] of Object.entries(changes)) {
      next.delete(name);
      if (String(value) === defaults[name]) continue;
      for (const each of [value].flat()) next.append(name, each);
    }
    route.set({ path, query: next });
    rewriteSoon();
  }

  return [Object.fromEntries(Object.entries(defaults).map(read)), update];
}

let pause = null;
let behind = false;

function rewrite() {
  if (behind) history.replaceState(null, "", spell(route.get()));
  behind = false;
}

function rewriteSoon() {
  behind = true;
  if (pause) return;
  rewrite();
  pause = setTimeout(() => {
    pause = null;
    if (behind) rewriteSoon();
  }, REWRITE_PAUSE_MS);
}

// Back should find the view as it was left. A browser scrolls only to a fragment that is an id.
addEventListener("click", ({ target }) => {
  if (!target.closest("a[href^='#/']")) return;
  rewrite();
  setTimeout(() => scrollTo(0, 0));
});

addEventListener("popstate", () => {
  behind = false;
  route.set(parse(location.hash));
});
