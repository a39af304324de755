// Tokens of which only the ids are known.

import { get, path } from "../lib/api.js";
import { decoded, hexBytes } from "./spelling.js";

const IDS_IN_A_REQUEST = 250; // they go in the URL

/** A map from each id that is in use to its token. */
export async function tokensById(reference, wanted, signal) {
  const ids = [...new Set(wanted)];
  const found = new Map();
  while (ids.length) {
    const query = { ids: ids.splice(0, IDS_IN_A_REQUEST).join(), limit: IDS_IN_A_REQUEST };
    const { items } = await get(path`vocabularies/${reference}/tokens`, query, signal);
    for (const token of items) found.set(token.id, token);
  }
  return found;
}

const startsCharacter = (byte) => !/^[89AB]/.test(byte);

/** The `text` that tokens spell, and the `tokens` with their places in it, for `TokenStrip`. */
export function placed(tokens) {
  let end = 0;
  const place = (token) => {
    const bytes = hexBytes(token.hex);
    const start = startsCharacter(bytes[0]) ? end : Math.max(0, end - 1);
    end += bytes.filter(startsCharacter).length;
    return { ...token, start, end };
  };
  return { text: decoded(tokens.map(({ hex }) => hex).join("")), tokens: tokens.map(place) };
}
