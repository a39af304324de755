"""What the client returns: the answers of openapi.yaml, field for field, as dataclasses."""
