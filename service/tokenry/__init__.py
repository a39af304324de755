"""A tokenizer service with a persistent vocabulary registry."""
