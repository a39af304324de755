"""What an unknown name and an alias move cost, in a small registry and in a large one."""

import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from statistics import median

from sqlalchemy import insert, select

from benchmarks.harness import table
from tokenry.errors import NotFound
from tokenry.formats.packed import pack
from tokenry.registry import Registry
from tokenry.registry.database.models import Version, VocabularyName
from tokenry.registry.database.schema import migrate
from tokenry.settings import Settings
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.plain import byte_bpe

SIZES = (100, 10_000)
REPEATS = 15


def run(_texts: Path) -> str:
    small, large = (_measure(size) for size in SIZES)
    rows = [
        [work, f"{small[work]:.1f}", f"{large[work]:.1f}", f"{large[work] / small[work]:.1f}"]
        for work in small
    ]
    return (
        "## Registry size\n\n"
        f"Milliseconds of processor time, in process on SQLite: the median of {REPEATS} calls.\n\n"
        + table(["Work", *(f"{size:,} names" for size in SIZES), "Ratio"], rows)
    )


def _measure(size: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(Path(folder))
        migrate(settings)
        _fill(settings, size)
        with closing(Registry(settings)) as registry:
            registry.start()

            def look_up(_: int) -> None:
                with suppress(NotFound):
                    registry.catalog.find("team-00042-modle")

            def move(call: int) -> None:
                registry.aliases.move("demo", "production", 1 + call % 2)

            return {"Suggest for an unknown name": _time(look_up), "Move an alias": _time(move)}


def _fill(settings: Settings, size: int) -> None:
    with closing(Registry(settings)) as registry:
        for pair in (b"ab", b"cd"):
            tokens = [bytes([byte]) for byte in range(256)] + [pair]
            model = byte_bpe("gpt2", tokens, [(pair[0], pair[1])])
            packed = pack(load_tokenizer(model))
            demo, _ = registry.vocabularies.add_import("demo", packed)
        with registry.database.read() as session:
            row = session.execute(select(Version.__table__).filter_by(id=demo.id)).one()._asdict()
        del row["id"]
        names = [f"team-{number:05}-model" for number in range(size - 1)]
        with registry.database.write() as session:
            session.execute(insert(VocabularyName), [{"name": n, "last_version": 2} for n in names])
            session.execute(insert(Version.__table__), [row | {"name": name} for name in names])


def _time(action: Callable[[int], None]) -> float:
    seconds = []
    for call in range(REPEATS):
        began = time.process_time()
        action(call)
        seconds.append(time.process_time() - began)
    return median(seconds) * 1000
