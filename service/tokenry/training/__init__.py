"""Training a vocabulary: options, counting pieces and choosing merges."""
