"""What is known of a model, and reading, counting and fitting a request to it."""
