"""Running slow or untrusted work in confined child processes."""
