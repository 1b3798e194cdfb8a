"""The Python examples of the manual."""

import re

from turnscore.core.paths import ROOT


def examples(page="docs/python.md"):
    return re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.MULTILINE | re.DOTALL)


def example_with(words):
    (found,) = [each for each in examples() if words in each]
    return found
