// Paths are relative, so the console also works behind a proxy's path prefix.

import { currentKey, forgetKey, session } from "./session.js";

const LARGEST_PAGE = 10_000;
const UNREACHABLE = "The server did not answer. Check that it is running, and try again.";

/** A template tag that escapes its values: path`corpora/${name}`. */
export const path = (strings, ...values) =>
  String.raw({ raw: strings }, ...values.map(encodeURIComponent));

/** Leaves out what is empty, since the API takes no null. */
export const given = (values) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => (value ?? "") !== ""));

export const get = (route, query, signal) => json("GET", route, { query, signal });
export const post = (route, body, signal) => json("POST", route, { body, signal });
export const put = (route, body) => json("PUT", route, { body });
export const remove = (route) => send("DELETE", route, {});

export const identify = async () => session.set({ caller: await get("keys/self") });

/** The items of every page of a list. */
export async function getAll(route, signal) {
  const items = [];
  let cursor;
  do {
    const page = await get(route, { limit: LARGEST_PAGE, cursor }, signal);
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

/** A plain link could not carry the key. */
export async function fetchFile(route, query, body) {
  const response = await send(body ? "POST" : "GET", route, { query, body });
  const [, name] = response.headers.get("Content-Disposition").match(/filename="?([^";]+)/);
  return new File([await response.blob()], name);
}

export function saveFile(file) {
  const link = document.createElement("a");
  Object.assign(link, { href: URL.createObjectURL(file), download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Sends files as multipart. `fetch` reports no progress, so this is XMLHttpRequest. */
export function upload(route, query, files, { onProgress, signal }) {
  const form = new FormData();
  for (const file of files) form.append("files", file);
  const key = currentKey();
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", address(route, query));
    request.responseType = "json";
    if (key) request.setRequestHeader("Authorization", `Bearer ${key}`);
    request.upload.onprogress = ({ loaded, total }) => onProgress({ loaded, total });
    request.onload = () =>
      request.status < 300
        ? resolve({ stored: request.response, created: request.status === 201 })
        : reject(refusal(request.status, request.response, key));
    request.onerror = () =>
      reject(new Error("The upload broke off. Check the server and the files, and try again."));
    request.onabort = () => reject(new Error("The upload was cancelled."));
    signal.onabort = () => request.abort();
    request.send(form);
  });
}

const json = async (...request) => (await send(...request)).json();

async function send(method, route, { query, body, signal }) {
  const key = currentKey();
  const headers = given({
    Authorization: key && `Bearer ${key}`,
    "Content-Type": body && "application/json",
  });
  const request = { method, headers, signal, body: body && JSON.stringify(body) };
  const response = await fetch(address(route, query), request).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.ok) return response;
  throw refusal(response.status, await response.json().catch(() => null), key);
}

function address(route, query = {}) {
  const search = new URLSearchParams(given(query));
  return search.size ? `${route}?${search}` : route;
}

/** A proxy's error page has no `problem`. */
function refusal(status, problem, keySent) {
  const error = new Error(problem?.detail ?? `The server answered with the status ${status}.`);
  if (status === 401 && keySent === currentKey()) forgetKey(keySent ? { error } : {});
  return error;
}
