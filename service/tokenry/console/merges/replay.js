// Replays a preview's merges once, noting the step at which each symbol is joined to the one on its
// left. The tokens at any step can then be read off, so going back costs no more than going on.

const pairKey = (left, right) => `${left.id} ${right.id}`;

export class Replay {
  /** `pieces` and `merges` are those of /preview, in byte_bpe or char_bpe. */
  constructor(pieces, merges, mode) {
    this.merges = merges;
    this.characters = pieces.flatMap(({ text }) => [...text]);
    this.symbols = pieces.flatMap((piece) => placedSymbols(piece, mode));
    this.joinedAt = joinSteps(this.symbols, merges);
  }

  countAt(step) {
    return this.joinedAt.filter((joined) => joined > step).length;
  }

  /**
   * The text and tokens after `step` merges, of symbols `from` to `to`. Each token of the pair that
   * the next merge joins has a `half`.
   */
  at(step, from = 0, to = this.symbols.length) {
    const { symbols, joinedAt, merges } = this;
    const offset = symbols[from]?.start ?? 0;
    const tokens = [];
    for (let first = from, next; first < to; first = next) {
      let madeAt = 0;
      for (next = first + 1; joinedAt[next] <= step; next++) {
        madeAt = Math.max(madeAt, joinedAt[next]);
      }
      const { id, text, hex } = madeAt ? merges[madeAt - 1].token : symbols[first];
      const [start, end] = [symbols[first].start - offset, symbols[next - 1].end - offset];
      const half = joinedAt[next] === step + 1 ? "left" : joinedAt[first] === step + 1 && "right";
      tokens.push({ id, text, hex, start, end, merged: madeAt > 0, half });
    }
    const text = this.characters.slice(offset, offset + (tokens.at(-1)?.end ?? 0)).join("");
    return { text, tokens };
  }

  /** `[from, to]`: about `size` symbols, with the first that the next merge joins. */
  excerpt(step, size) {
    const place = Math.max(0, this.joinedAt.indexOf(step + 1));
    const page = place - (place % size);
    const startsToken = (index) =>
      this.joinedAt[index] > step + 1 &&
      this.symbols[index].start !== this.symbols[index - 1].start;
    let [from, to] = [page, Math.min(page + size, this.symbols.length)];
    while (from > 0 && !startsToken(from)) from--;
    while (to < this.symbols.length && !startsToken(to)) to++;
    return [from, to];
  }
}

function placedSymbols({ symbols, start }, mode) {
  let character = start - 1;
  return symbols.map((symbol, index) => {
    const continues = mode === "byte_bpe" && /^[89ab]/.test(symbol.hex);
    if (!continues) character++;
    return { ...symbol, start: character, end: character + 1, startsPiece: index === 0 };
  });
}

function joinSteps(symbols, merges) {
  const joinedAt = symbols.map(() => Infinity);
  const tokens = [...symbols];
  const before = symbols.map((_, index) => index - 1);
  const after = symbols.map((_, index) => index + 1);
  const places = new Map();

  const pairAt = (left) =>
    joinedAt[left] === Infinity && symbols[after[left]]?.startsPiece === false
      ? pairKey(tokens[left], tokens[after[left]])
      : null;
  function note(left) {
    const pair = pairAt(left);
    if (pair) (places.get(pair) ?? places.set(pair, []).get(pair)).push(left);
  }

  symbols.forEach((_, index) => note(index));
  merges.forEach((merge, index) => {
    const pair = pairKey(merge.left, merge.right);
    for (const left of places.get(pair)?.sort((a, b) => a - b) ?? []) {
      if (pairAt(left) !== pair) continue;
      joinedAt[after[left]] = index + 1;
      tokens[left] = merge.token;
      after[left] = after[after[left]];
      before[after[left]] = left;
      note(before[left]);
      note(left);
    }
  });
  return joinedAt;
}
