"""A version keeps all of its source's tokenizer settings, where it kept one."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

CLEAN_UP = "clean_up_tokenization_spaces"
CLEAN_UP_BPE = f"{CLEAN_UP}_for_bpe_even_though_it_will_corrupt_output"


def upgrade() -> None:
    op.add_column(
        "versions", sa.Column("source_settings", sa.Text, nullable=False, server_default="{}")
    )
    for condition, settings in (
        ("job IS NULL OR base IS NOT NULL", {CLEAN_UP: False}),
        ("cleans_up_spaces", {CLEAN_UP: True}),
        ("cleans_up_spaces AND mode LIKE '%bpe'", {CLEAN_UP: True, CLEAN_UP_BPE: True}),
    ):
        update = sa.text(f"UPDATE versions SET source_settings = :settings WHERE {condition}")
        op.execute(update.bindparams(settings=json.dumps(settings)))
    # In place, since a copy of the table would forget which ids have been used.
    op.drop_column("versions", "cleans_up_spaces")
