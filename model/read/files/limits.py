"""How much input is read. Each limit is well above any real experiment."""

from dataclasses import dataclass

from meltscope.model.core.errors import InputError

_WORDS = {
    "unpacked_bytes": "bytes when unpacked",
    "workbook_bytes": "bytes when unpacked",
    "line_bytes": "bytes in a line",
    "depth": "levels",
    "temperatures": "distinct temperatures",
    "doses": "distinct doses",
}


@dataclass(frozen=True, kw_only=True)
class InputLimits:
    unpacked_bytes: int = 2_000_000_000  # All files together.
    workbook_bytes: int = 400_000_000  # One Excel or R file: they need far more memory than text.
    line_bytes: int = 4_000_000
    rows: int = 20_000_000
    columns: int = 20_000
    values: int = 100_000_000
    samples: int = 1_000_000
    depth: int = 8
    temperatures: int = 200
    doses: int = 200

    def check(self, limit: str, found: int, where: str, advice: str = "") -> None:
        allowed = getattr(self, limit)
        if found > allowed:
            raise InputError(
                f"{where} has more than {allowed:,} {_WORDS.get(limit, limit)}, which is the "
                f"limit. {advice}".strip()
            )


LIMITS = InputLimits()
