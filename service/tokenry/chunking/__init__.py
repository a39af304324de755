"""Truncating and chunking a text by tokens."""
