"""How a command names a function, and how a task remembers it."""

import re
from collections.abc import Iterable

from turnscore.core.values.base import Value
from turnscore.core.values.endpoints import PYTHON, Endpoint
from turnscore.core.values.recorded import TOOL_RESULT
from turnscore.core.values.records import Version

# A file and a name in it. The Python package numbers the functions that it is handed, in place of a file.
NAMED = re.compile(r"(?:python\s*:\s*)?(?P<file>.+\.py|<\d+>):(?P<name>[\w.]+)", re.IGNORECASE)


class Function(Value, frozen=True):
    """Enough to tell one function from another, and too little to run it."""

    module: str  # empty for a script or a notebook
    name: str
    code: str  # a hash
    takes_tool_result: bool = False

    @property
    def bot(self) -> Endpoint:
        """It is never retried: it may have acted, and can retry by itself."""
        options = {"code": self.code} | ({TOOL_RESULT: "on"} if self.takes_tool_result else {})
        return Endpoint(PYTHON, model=f"{self.module}.{self.name}".lstrip("."), options=options, retries=0)

    @property
    def check(self) -> str:
        return f"{PYTHON}: {self.name}@{self.code}"


def is_code_check(line: str) -> bool:
    return line.partition(":")[0].strip().lower() == PYTHON


def functions_in(bot: Version | None, checks: Iterable[str]) -> list[str]:
    """The names of those that are functions."""
    named = [line for line in checks if is_code_check(line)]
    return [bot.endpoint.model, *named] if bot and bot.is_function else named
