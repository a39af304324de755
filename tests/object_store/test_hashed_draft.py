import hashlib
import random

import pytest
from xxhash import xxh3_64_digest

from tokenry.object_store.checked_file import BLOCK_BYTES
from tokenry.object_store.hashed_draft import HashedDraft

EDITS = {
    "none": lambda draft: None,
    "a header": lambda draft: (draft.seek(0), draft.write(b"header"), draft.seek(0, 2)),
    "a cut": lambda draft: draft.seek(draft.truncate(BLOCK_BYTES - 5)),
    "a gap": lambda draft: draft.seek(7, 2),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_draft_has_the_hashes_of_its_file_however_it_was_written(edit, tmp_path):
    chance, path = random.Random(0), tmp_path / "draft"
    with path.open("x+b") as file, HashedDraft(file, will_be_synced=True) as draft:
        for size in (0, 11, BLOCK_BYTES - 11, 2**19, 3):
            draft.write(chance.randbytes(size))
        EDITS[edit](draft)
        draft.write(chance.randbytes(BLOCK_BYTES + 1))
        hashes = draft.hashes()
    data = path.read_bytes()
    blocks = (data[at : at + BLOCK_BYTES] for at in range(0, len(data), BLOCK_BYTES))
    checksums = b"".join(map(xxh3_64_digest, blocks))
    assert hashes == (len(data), hashlib.sha256(data).hexdigest(), checksums)
