"""turnscore tells a team how usable its chatbot is.

result = turnscore.run("cases.csv", bot=answer, checks=[right_amount])
result.assert_passed()
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from turnscore.core.functions.turns import Turn
    from turnscore.core.sdk.functions import compare, forecast, log, rescore, resume, run, score_log, task
    from turnscore.core.sdk.results import Comparison, Forecast, Result
    from turnscore.core.values.i18n import UserError

__all__ = [
    "Comparison",
    "Forecast",
    "Result",
    "Turn",
    "UserError",
    "compare",
    "forecast",
    "log",
    "rescore",
    "resume",
    "run",
    "score_log",
    "task",
]

# A wheel has `core`, `pages` and `app.py` beside this file. A clone has them at its top.
if not Path(__file__).with_name("core").is_dir():
    __path__.append(str(Path(__file__).parents[3]))

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Each is imported on first use, so that importing the package costs nothing."""
        if name not in __all__:
            raise AttributeError(f"module 'turnscore' has no attribute {name!r}")
        homes = {"Turn": "functions.turns", "UserError": "values.i18n"}
        return getattr(import_module(f"turnscore.core.{homes.get(name, 'sdk.functions')}"), name)

    def __dir__() -> list[str]:
        return __all__
