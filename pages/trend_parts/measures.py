"""Which figure the trend shows."""

from typing import NamedTuple

from core.analysis.figures import Figures, Quality, Rate
from core.analysis.formats import decimal, percent_within
from core.analysis.statistics.intervals import Interval
from core.i18n import Message
from pages.widgets import url
from pages.widgets.text import language, say, t

FIGURES = {"usable": Message("Usable rate"), "high": Message("High-usable rate"), "mean": Message("Mean")}


class Measure(NamedTuple):
    figure: str
    level: str

    @property
    def title(self) -> str:
        return FIGURES[self.figure].text(language())

    def quality(self, figures: Figures) -> Quality:
        return figures.replies if self.level == "replies" else figures.sessions

    def value(self, figures: Figures) -> float | None:
        rate = self._rate(figures)
        return rate.value if rate else self.quality(figures).mean

    def interval(self, figures: Figures) -> Interval | None:
        rate = self._rate(figures)
        return rate.interval if rate else None

    def text(self, figures: Figures) -> str:
        value, interval = self.value(figures), self.interval(figures)
        return percent_within(value, interval) if interval else decimal(value)

    def _rate(self, figures: Figures) -> Rate | None:
        quality = self.quality(figures)
        return {"usable": quality.usable, "high": quality.high_usable}.get(self.figure)


def choose_measure() -> Measure:
    return Measure(
        url.switch(t("Figure"), "figure", {token: say(title) for token, title in FIGURES.items()}),
        url.switch(t("Counted over"), "level", {"sessions": t("Sessions"), "replies": t("Replies")}),
    )
