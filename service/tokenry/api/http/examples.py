"""Parts of the examples in the OpenAPI document."""

from typing import Any

EXAMPLE_DIGEST = "sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92"
EXAMPLE_PROVENANCE = {"vocabulary": "demo@1", "digest": EXAMPLE_DIGEST}
EXAMPLE_AUTHORSHIP = {"created_at": "2026-01-15T09:30:00+00:00", "created_by": "ci"}


def example_page(*items: Any) -> dict[str, Any]:
    return {"items": list(items), "next_cursor": None}
