"""`python -m tokenry.api openapi.yaml` writes the OpenAPI document."""

import sys
from pathlib import Path

from tokenry.api.app import create_flask

Path(sys.argv[1]).write_text(create_flask().extensions["openapi"].as_yaml, encoding="utf-8")
