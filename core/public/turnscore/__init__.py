"""turnscore tells a team how usable its chatbot is."""

from pathlib import Path

# A wheel has `core`, `pages` and `app.py` beside this file. A clone has them at its top.
if not Path(__file__).with_name("core").is_dir():
    __path__.append(str(Path(__file__).parents[3]))
