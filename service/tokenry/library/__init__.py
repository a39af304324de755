"""Loading, training, saving and running a tokenizer in the caller's process, with no server."""
