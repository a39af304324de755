// Calls to the API. Paths are relative, so the console also works behind a proxy's path prefix.

import { quoted } from "./format.js";
import { currentKey, forgetKey, session } from "./session.js";

const LARGEST_PAGE = 10_000;
const UNREACHABLE = "The server did not answer. Check that it is running, and try again.";

/** A failure to show. Each of `faults` is `{detail, parameters, pointer}`, as the API has them. */
export class Refusal extends Error {
  constructor({ detail, code, status, parameters, errors = [{ detail, parameters }] }) {
    super(detail);
    Object.assign(this, { code, status, faults: errors });
  }

  /** Whether the same request might succeed later. */
  get isTemporary() {
    return !this.status || this.status >= 500 || this.status === 408 || this.status === 429;
  }
}

/** A template tag that escapes its values: path`corpora/${name}`. */
export const path = (strings, ...values) =>
  String.raw({ raw: strings }, ...values.map(encodeURIComponent));

/** Leaves out empty values, since the API takes no null. */
export const given = (values) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => (value ?? "") !== ""));

export const get = (route, query, signal) => json("GET", route, { query, signal });
export const post = (route, body, signal, query) => json("POST", route, { body, signal, query });
export const put = (route, body) => json("PUT", route, { body });
export const remove = (route) => send("DELETE", route, {});

export const identify = async () => session.set({ caller: await get("keys/self") });

/** The items of every page of a list. */
export async function getAll(route, signal, query) {
  const items = [];
  let cursor;
  do {
    const page = await get(route, { ...query, limit: LARGEST_PAGE, cursor }, signal);
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

/** Files are fetched, because a plain link could not send the key. */
export async function fetchFile(route, query, body) {
  const response = await send(body ? "POST" : "GET", route, { query, body });
  const [, name] = response.headers.get("Content-Disposition").match(/filename="?([^";]+)/);
  return new File([await response.blob()], name);
}

/** With a byte order mark, which Excel needs to read the file as UTF-8. */
export const fetchCsv = (route, query, body) =>
  fetchFile(route, { ...query, format: "csv", bom: true }, body);

export function saveFile(file) {
  const link = document.createElement("a");
  Object.assign(link, { href: URL.createObjectURL(file), download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function multipart(files) {
  const form = new FormData();
  for (const file of files) form.append("files", file);
  return form;
}

/** A browser cannot read a file that has changed since it was chosen, and does not say why. */
export async function refuseChanged(files) {
  for (const file of files) {
    await file.slice(0, 1).arrayBuffer().catch(() => {
      const detail = `${quoted(file.name)} has changed since it was chosen. Choose it again.`;
      throw new Refusal({ detail, status: 422, errors: [{ pointer: "/files", detail }] });
    });
  }
}

/** Throws the reason why a request with these files got no answer. */
async function noAnswer(detail, files = []) {
  await refuseChanged(files);
  throw new Refusal({ detail });
}

/** Sends files. It uses XMLHttpRequest, because `fetch` reports no progress. */
export function upload(route, query, files, { onProgress, signal }) {
  const key = currentKey();
  return new Promise((resolve, reject) => {
    const fail = (detail) => () => noAnswer(detail, files).catch(reject);
    const request = new XMLHttpRequest();
    request.open("POST", address(route, query));
    request.responseType = "json";
    if (key) request.setRequestHeader("Authorization", `Bearer ${key}`);
    request.upload.onprogress = ({ loaded, total }) => onProgress({ loaded, total });
    request.onload = () =>
      request.status < 300
        ? resolve({ stored: request.response, created: request.status === 201 })
        : reject(refusal(request.status, request.response, key));
    request.onerror = fail("The upload stopped. Check the server and the files, and try again.");
    request.onabort = fail("The upload was cancelled.");
    signal.onabort = () => request.abort();
    request.send(multipart(files));
  });
}

const json = async (...request) => (await send(...request)).json();

/** `body` is a value to send as JSON, a string that is JSON already, or a `multipart`. */
async function send(method, route, { query, body, signal }) {
  const key = currentKey();
  const isJson = body !== undefined && !(body instanceof FormData);
  const headers = given({
    Authorization: key && `Bearer ${key}`,
    "Content-Type": isJson ? "application/json" : null,
  });
  if (isJson && typeof body !== "string") body = JSON.stringify(body);
  const response = await fetch(address(route, query), { method, headers, signal, body }).catch(
    () => noAnswer(UNREACHABLE, body?.getAll?.("files")),
  );
  if (response.ok) return response;
  throw refusal(response.status, await response.json().catch(() => null), key);
}

function address(route, query = {}) {
  const search = new URLSearchParams(given(query));
  return search.size ? `${route}?${search}` : route;
}

/** `problem` is null if the answer was not JSON, such as a proxy's error page. */
function refusal(status, problem, keySent) {
  const detail = problem?.detail ?? `The server answered with the status ${status}.`;
  const error = new Refusal({ ...problem, detail, status });
  if (status === 401 && keySent === currentKey()) forgetKey(keySent ? { error } : {});
  return error;
}
