"""The home page: is each bot getting better?"""

from pages.widgets.layout import heading
from pages.widgets.text import t


def show() -> None:
    heading(t("Trends"))
