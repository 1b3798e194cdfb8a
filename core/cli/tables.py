"""Rows of text in columns, for a terminal."""

import re
from collections.abc import Iterable, Sequence

from turnscore.core.values.i18n import Language, Message, Text, in_language
from turnscore.core.values.language import width_of


class Table(Message):
    """`layout` is a format string with a field for each cell, such as "{:>4}  {}"."""

    def __init__(self, layout: str, rows: Iterable[Sequence[Text]]) -> None:
        super().__init__("")
        self._layout, self._rows = layout, list(rows)

    def text(self, language: Language = "en") -> str:
        rows = ([_Cell(in_language(cell, language)) for cell in row] for row in self._rows)
        return "\n".join(self._layout.format(*row).rstrip() for row in rows)


class _Cell(str):
    def __format__(self, spec: str) -> str:
        extra = width_of(self) - len(self)
        return super().__format__(re.sub(r"\d+", lambda width: str(max(1, int(width[0]) - extra)), spec))
