"""Streamlit's own English words, which no argument reaches, swapped in the browser for the reader's language."""

import json
import re
from pathlib import Path

from turnscore.core.values.i18n import Message
from turnscore.pages.widgets.layout import run_script
from turnscore.pages.widgets.text import language

SCRIPT = Path(__file__).with_name("stock_words.js").read_text("utf-8")
TYPING = Path(__file__).with_name("typing.js").read_text("utf-8")
DROPZONE = '[data-testid="stFileUploaderDropzone"]'

# By where they stand, so that nobody's own text is touched. $1 and $2 are whatever Streamlit puts there.
WORDS = {
    f"{DROPZONE} > span > button p": [Message("Upload")],
    f"{DROPZONE} > div": [Message("{size} per file", size="$1"), Message("Drag and drop files here")],
    '[data-testid="stTooltipErrorContent"]': [
        Message("Error"),
        Message("File must be {size} or smaller.", size="$1"),
        Message("{kind} files are not allowed.", kind="$1"),
        Message("Number is outside the allowed range."),
        Message("Please enter a value between {low} and {high}.", low="$1", high="$2"),
    ],
    '[role="listbox"][data-empty]': [
        Message("No results"),
        Message("You can only select up to {n} options. Remove an option first.", n="$1"),
    ],
    '[role="option"][data-key*="creatable"]': [Message("Add: ")],
    '[data-testid="stDateInput"] [data-placeholder]': [Message("yyyy"), Message("mm"), Message("dd")],
    '[data-testid^="stMainMenuItem-"]': [
        Message("System"),
        Message("Light"),
        Message("Dark"),
        Message("Print"),
        Message("Record screen"),
    ],
    '[data-testid="stConnectionStatus"]': [Message("Connecting"), Message("Error")],
    '[role="dialog"]:not(:has([data-testid="stVerticalBlock"]))': [  # every dialog of ours has that block
        Message("Connection error"),
        Message("Streamlit server is not responding. Are you connected to the internet?"),
        Message("Page not found"),
        Message("The page that you have requested does not seem to exist. Running the app's main page."),
    ],
}


def translate_stock_words() -> None:
    places = {place: [(_pattern(each), each.text(language())) for each in words] for place, words in WORDS.items()}
    run_script(f"{TYPING}{SCRIPT}translateStockWords({json.dumps(language())}, {json.dumps(places)});")


def _pattern(english: Message) -> str:
    return re.sub(r"\\\$\d", r"(\\S*)", re.escape(str(english)))
