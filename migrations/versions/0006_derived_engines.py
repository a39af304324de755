"""Why a version is not native is worked out when it is asked, and no longer stored."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    # In place, since a copy of the table would forget which ids have been used.
    op.drop_column("versions", "engine_reason")
    op.drop_column("versions", "engine_revision")
