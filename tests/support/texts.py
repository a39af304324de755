"""Seeded text made of invented words, for tests that need bulk and not meaning."""

import random

SYLLABLES = [consonant + vowel for consonant in "bcdfghklmnprstvzжд" for vowel in "aeiouéя"]


def invented_text(words, seed=0):
    """Lines of ten words, about nine bytes a word. Most words are distinct."""
    chance = random.Random(seed)
    made = ["".join(chance.choices(SYLLABLES, k=chance.randint(2, 5))) for _ in range(words)]
    return "".join(" ".join(made[at : at + 10]) + ".\n" for at in range(0, words, 10))
