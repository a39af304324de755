"""Text to ids and back: the vocabulary, its stored forms, the two engines, streams and healing."""
