"""Running slow or untrusted work in confined child processes.

A child has a GIL of its own, is limited in time and memory, and is replaced when it dies. `pool` is
the parent's side, `child` the child's, and `frames` what passes between them.
"""
