// The state of a page is kept in the URL's fragment, which a browser never sends to a server.

import { useLayoutEffect } from "./html.js";
import { createStore } from "./store.js";

// Browsers limit how often a page may rewrite its URL, and how long that may be.
const REWRITE_PAUSE_MS = 300;
const LONGEST_URL = 1_000_000;

/** The query with which each path was left, the most recent last. */
const lastQueries = new Map();

export const route = createStore();

function show(path, query) {
  lastQueries.delete(path);
  lastQueries.set(path, query);
  route.set({ path, query });
}

function showLink(link) {
  const [, path, query] = link.match(/^#?\/?([^?]*)\??(.*)$/s);
  show(path || "tokenize", new URLSearchParams(query));
}

const spell = ({ path, query }) => `#/${path}${query.size ? "?" : ""}${query}`;

/** An array repeats its name, and `undefined` removes it. */
function changed(query, changes) {
  const next = new URLSearchParams(query);
  for (const [name, value] of Object.entries(changes)) {
    next.delete(name);
    for (const each of [value ?? []].flat()) next.append(name, each);
  }
  return next;
}

/** A link to a page with only these values. */
export const linkTo = (path, values = {}) => spell({ path, query: changed("", values) });

/** A link to a page as the user left it, apart from `changes`. */
export const linkBackTo = (path, changes = {}) =>
  spell({ path, query: changed(lastQueries.get(path), changes) });

/** Which of a page's paths was open last, such as `registry/jobs` for `registry`. */
export const lastPathOf = (page) =>
  [...lastQueries.keys()].findLast((path) => path.split("/")[0] === page) ?? page;

export function go(link) {
  if (link === spell(route.get())) return;
  writeUrl("replaceState");
  showLink(link);
  writeUrl("pushState");
  scrollTo(0, 0);
}

/** Lets the browser's Back button return to the view as it is now. */
export function addHistoryEntry() {
  writeUrl("replaceState");
  writeUrl("pushState");
}

/**
 * The page's values, and a function that changes some. A value is a string, or a list of them
 * where its default is a list. A default is left out of the URL.
 */
export function useView(defaults) {
  const { path, query } = route.use();
  const read = ([name, fallback]) => {
    if (!query.has(name)) return [name, fallback];
    return [name, Array.isArray(fallback) ? query.getAll(name) : query.get(name)];
  };
  const unlessDefault = ([name, value]) => [name, String(value) === defaults[name] ? [] : value];

  function update(changes) {
    if (route.get().path !== path) return;
    const written = Object.fromEntries(Object.entries(changes).map(unlessDefault));
    show(path, changed(route.get().query, written));
    writeUrlSoon();
  }

  return [Object.fromEntries(Object.entries(defaults).map(read)), update];
}

/**
 * Writes a default that comes from the registry into the view, so that a link shows the same after
 * the registry has grown. A page with no values at all goes on following the registry.
 */
export function usePinned(name, value) {
  const { query } = route.use();
  const [, update] = useView({});
  useLayoutEffect(() => {
    if (value?.length && query.size && !query.has(name)) update({ [name]: value });
  }, [query, String(value)]);
}

export const fitsInLink = (view) => spell(view).length <= LONGEST_URL;

let pause = null;
let urlIsStale = false;

/** A view too long for a URL is kept in the history's state. */
function writeUrl(method) {
  const link = spell(route.get());
  const fits = fitsInLink(route.get());
  history[method](fits ? null : link, "", fits ? link : linkTo(route.get().path));
  urlIsStale = false;
}

function writeUrlSoon() {
  urlIsStale = true;
  if (pause) return;
  writeUrl("replaceState");
  pause = setTimeout(() => {
    pause = null;
    if (urlIsStale) writeUrlSoon();
  }, REWRITE_PAUSE_MS);
}

function readUrl() {
  urlIsStale = false;
  showLink(history.state ?? location.hash);
}

addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#/']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(link.getAttribute("href"));
});
addEventListener("popstate", readUrl);
readUrl();
