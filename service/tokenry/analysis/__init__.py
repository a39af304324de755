"""What can be learned from tokens: quality, explanations, diffs and bigrams."""
