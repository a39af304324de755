"""Training a Unigram and a WordPiece as the manual states it, with no thought for speed."""

import math
from collections import Counter
from itertools import pairwise

import regex
from tokenizers import normalizers, pre_tokenizers

LETTER = r"\p{L}\p{M}\u200c\u200d"


def merges_of(words, known, limit, options, prefix=""):
    """Merge in `words`, a list of lists of tokens. Yield each pair, its count and its token."""
    known = set(known)
    for _ in range(limit):
        offers = [
            (-count, left.encode(), right.encode(), token)
            for (left, right), count in Counter(p for w in words for p in pairwise(w)).items()
            if count >= options.min_pair_count and None not in (left, right)
            if (token := left + right.removeprefix(prefix)) not in known
            if len(token.removeprefix(prefix).encode()) <= options.max_token_bytes
        ]
        if not offers:
            return
        negated, left, right, token = min(offers)
        known.add(token)
        for word in words:
            at = 0
            while at < len(word):
                if word[at : at + 2] == [left.decode(), right.decode()]:
                    word[at : at + 2] = [token]
                at += 1
        yield left.decode(), right.decode(), -negated, token


def bert_words(text, options):
    normalizer = normalizers.BertNormalizer(lowercase=options.lowercase, strip_accents=False)
    split = pre_tokenizers.BertPreTokenizer().pre_tokenize_str(normalizer.normalize_str(text))
    pattern = r"\p{N}|\P{N}+" if options.split_digits else ".+"
    return [piece for word, _ in split for piece in regex.findall(pattern, word)]


def train_wordpiece(documents, options):
    """Return the tokens by id, and the ledger's pairs and counts."""
    texts = [word for text in documents for word in bert_words(text, options)]
    letters = sorted(set("".join(texts)))
    inner = [f"##{each}" for each in letters if len(bert_words(each * 2, options)) == 1]
    tokens = ["[UNK]", *letters, *inner]
    words = [[text[0], *(f"##{each}" for each in text[1:])] for text in texts if len(text) <= 100]
    rows = list(merges_of(words, tokens, options.vocab_size - len(tokens), options, "##"))
    return tokens + [row[3] for row in rows], [row[:3] for row in rows]


def cheapest(text, costs, without=None):
    """Return the least cost of spelling the text, and the tokens. Ties go to a longer last one."""
    best = [(0, [])]
    for end in range(1, len(text) + 1):
        offers = [
            (best[start][0] + costs[token], [*best[start][1], token])
            for start in range(end)
            if (token := text[start:end]) in costs and token != without
        ]
        best.append(min(offers, key=lambda offer: offer[0]))
    return best[-1]


def costs_of(tokens, counts, fixed):
    """In 128ths of a nat, rounded up. Each id counts once more than it occurs."""
    total = sum(counts[token] for token in tokens) + len(tokens) + fixed + 1
    return {each: math.floor(128 * math.log(total / (counts[each] + 1))) + 1 for each in tokens}


def train_unigram(documents, options):
    """Return the tokens that follow <unk> and any bytes, with their scores."""
    digit = r"\p{N}" if options.split_digits else ""
    pattern = rf"▁*(?:[{LETTER}]+|[^{LETTER}▁{digit}]+)|▁+|\p{{N}}"
    marked = [f" {text}".replace(" ", "▁") for text in documents if text]
    texts = [piece for text in marked for piece in regex.findall(pattern, text)]
    fixed, extra = (257, "▁<x>0123456789ABCDEF") if options.byte_fallback else (1, "▁")
    letters = sorted({*"".join(texts), *extra})
    wanted = options.vocab_size - fixed - len(letters)

    words = [list(text) for text in texts]
    learned = [row[3] for row in merges_of(words, letters, 2 * wanted, options)]
    costs = costs_of(letters + learned, Counter(token for word in words for token in word), fixed)
    while True:
        costs = {token: costs[token] for token in letters + learned}
        counts = Counter(token for text in texts for token in cheapest(text, costs)[1])
        costs = costs_of(letters + learned, counts, fixed)
        if len(learned) <= wanted:
            return [(token, -costs[token] / 128) for token in sorted(costs, key=costs.get)]
        gains = {t: counts[t] * (costs[t] - cheapest(t, costs, without=t)[0]) for t in learned}
        kept = sorted(learned, key=gains.get)[: max(wanted, len(learned) * 3 // 4)]
        learned = [token for token in learned if token in kept]
