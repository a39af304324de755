// A token's text, with whatever would be invisible or broken on its own made visible.

import { html } from "../lib/html.js";

const BLANKS = { " ": "␣", "\n": "↵", "\t": "⇥", "\r": "␍" };
// Joiners, variation selectors and tags shape the character before them, so they stay with it.
const UNSEEN = /((?!(?<=\S)[\u200c\u200d\ufe0e\ufe0f\u{e0020}-\u{e007f}])[\p{C}\p{Z}\p{DI}])/u;
const STRAY_BYTES = /((?:\\x[89a-f][0-9a-f])+)/;
const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

export const hexBytes = (hex) => hex.toUpperCase().match(/../g) ?? [];

export const decoded = (hex) =>
  utf8.decode(Uint8Array.from(hexBytes(hex), (byte) => parseInt(byte, 16)));

const codePoint = (character) =>
  `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;

/** For a pattern with one group: `matched` maps the matches, and `between` the rest. */
const splitBy = (pattern, text, matched, between) =>
  text.split(pattern).map((part, index) => (index % 2 ? matched : between)(part));

const unseen = (character) =>
  character in BLANKS
    ? html`<span class="blank">${BLANKS[character]}</span>`
    : html`<span class="code" dir="ltr">${codePoint(character)}</span>`;

const withBase = (text) => (/^\p{M}/u.test(text) ? `◌${text}` : text);

export const visible = (text) => splitBy(UNSEEN, text, unseen, withBase);

const strayBytes = (escapes) =>
  html`<span class="code" dir="ltr">${hexBytes(escapes.replaceAll("\\x", "")).join(" ")}</span>`;

/** `\xe3` in a token's text may be one byte or four characters. Its `hex` decides which. */
export function spelled({ text, hex }) {
  return STRAY_BYTES.test(text) && decoded(hex).includes("\ufffd")
    ? splitBy(STRAY_BYTES, text, strayBytes, visible)
    : visible(text);
}

/** The reverse of `spelled`, for a search. A single byte would look like ordinary text. */
export function unspelled(typed) {
  const characters = Object.fromEntries(Object.entries(BLANKS).map((pair) => pair.toReversed()));
  return typed
    .replace(/(?<![0-9A-F])[89A-F][0-9A-F]( [89A-F][0-9A-F])+/g, asByteEscapes)
    .replace(/U\+([0-9A-F]{4}|[1E][0-9A-F]{4})/g, (_, hex) =>
      String.fromCodePoint(parseInt(hex, 16)).toWellFormed(),
    )
    .replace(/◌(?=\p{M})/gu, "")
    .replace(/[␣↵⇥␍]/g, (sign) => characters[sign]);
}

/** `E3 81` as `\xe3\x81`. */
export const asByteEscapes = (hex) => hex.toLowerCase().replace(/ ?(\w\w)/g, "\\x$1");

/** A token outside any text, as in a table. */
export const Chip = ({ token }) => html`<bdi class="chip">${spelled(token)}</bdi>`;

export const TextChip = ({ text }) => html`<bdi class="chip">${visible(text)}</bdi>`;

export const Merge = ({ left, right, token }) => html`
  <span class="merge" dir="ltr">
    <${Chip} token=${left} /> + <${Chip} token=${right} /> → <${Chip} token=${token} />
  </span>
`;
