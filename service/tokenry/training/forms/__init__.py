"""A vocabulary as training edits it, and the three forms in which one is stored."""
