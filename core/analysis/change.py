"""What changed between two measurements: one verdict, one wording and one set of warnings.

The paired test (`comparing/paired_change.py`) and the unpaired one (`comparing/unpaired_change.py`) both return a
`Change`. Cards, pages, reports, gates and alerts only display it.
"""

from collections.abc import Sequence

from turnscore.core.analysis.formats import percent, signed, signed_range
from turnscore.core.analysis.statistics.intervals import Conclusion, Interval
from turnscore.core.values.base import Value
from turnscore.core.values.i18n import Message

USABLE, HIGH_USABLE = 1, 2  # the least score that each rate counts
RATE_NAMES = {USABLE: Message("Usable rate"), HIGH_USABLE: Message("High-usable rate")}
TWO_RATES = Message("One rate's interval leaves out 0, but the two rates together do not settle it.")
Name = str | Message


class RateChange(Value, frozen=True):
    least: int  # USABLE or HIGH_USABLE
    before: float
    after: float
    difference: float
    interval: Interval
    p: float  # two-sided, of this rate alone
    beyond_chance: bool  # allowing for the other rate's test

    @property
    def sentence(self) -> Message:
        return Message(
            "{rate}: {before} → {after}, {difference} points (95% interval {range}; {p}).",
            rate=RATE_NAMES[self.least],
            before=percent(self.before),
            after=percent(self.after),
            difference=signed(self.difference),
            range=signed_range(self.interval),
            p="p < 0.001" if self.p < 0.001 else f"p = {self.p:.3f}",
        )


def conclude(rates: Sequence[RateChange]) -> Conclusion:
    """Of the usable and the high-usable rate. A fall beyond chance in either is worse, whatever the other did."""
    moved = {rate.interval.conclusion for rate in rates if rate.beyond_chance}
    if not moved or "worse" in moved:
        return "worse" if moved else "unclear"
    usable, high = rates
    return "better" if usable.difference >= 0 and high.interval.conclusion != "worse" else "unclear"


class Change(Value, frozen=True, kw_only=True):
    """B against A."""

    a: Name
    b: Name
    rates: Sequence[RateChange] = ()  # usable and high-usable, or none where there is nothing to compare
    worst_case: Conclusion = "unclear"  # had every missing score gone against B
    doubts: Sequence[Message] = ()  # why the rates give no verdict, whatever their test says
    cautions: Sequence[Message] = ()  # what else the verdict alone would hide
    unsettled: Message = TWO_RATES  # said where an interval leaves out 0 and the verdict is still unclear
    # These need the same cases on both sides.
    broken: Sequence[Message] = ()  # checks and must-pass cases that newly fail
    fallen: Sequence[Message] = ()  # cases that fell beyond chance over their tries
    mended: Sequence[Message] = ()  # checks and must-pass cases that newly hold

    @property
    def usable(self) -> RateChange | None:
        return self.rates[0] if self.rates else None

    @property
    def high_usable(self) -> RateChange | None:
        return self.rates[1] if self.rates else None

    @property
    def tested(self) -> Conclusion:
        """By the two rates alone."""
        return conclude(self.rates)

    @property
    def leading(self) -> RateChange | None:
        """The rate that their verdict rests on."""
        moved = (rate for rate in self.rates if rate.beyond_chance and rate.interval.conclusion == self.tested)
        return next(moved, self.usable)

    @property
    def why_no_verdict(self) -> list[Message]:
        """Empty where the rates give one. A bot that times out has neither improved nor stayed the same."""
        found = list(self.doubts)
        if self.tested == "better" and self.worst_case != "better":
            found.append(Message("The scores favour {b}, but the missing ones could overturn that.", b=self.b))
        elif self.tested == "unclear" and self.worst_case == "worse":
            found.append(Message("The missing scores could hide a fall."))
        return found

    @property
    def verdict(self) -> Conclusion:
        if self.broken:
            return "worse"
        return "unclear" if self.why_no_verdict else self.tested

    @property
    def needs_attention(self) -> bool:
        """Something got worse, or missing scores could hide that it did."""
        return self.verdict == "worse" or self.worst_case == "worse" or bool(self.fallen)

    @property
    def label(self) -> Message:
        """The verdict in a few words, for a badge."""
        if self.broken:
            return Message("Worse: a hard requirement newly fails")
        if self.verdict == "worse":
            return Message("Worse: more than noise")
        if self.fallen:
            return Message("Some cases fell beyond chance")
        if self.why_no_verdict:
            return Message("No verdict")
        if self.verdict == "better":
            return Message("Better: more than noise")
        return Message("A hard requirement newly holds") if self.mended else Message("Could be noise")

    @property
    def tone(self) -> Conclusion:
        """The colour of the label and the headline."""
        if self.fallen:
            return "worse"
        return "better" if self.verdict == "unclear" and self.mended and not self.why_no_verdict else self.verdict

    @property
    def headline(self) -> Message:
        """The verdict as a sentence. Where the rates settle nothing, it goes on to what is known."""
        a, b = self.a, self.b
        if self.verdict == "worse":
            return Message("{b} is worse than {a}", a=a, b=b)
        if self.verdict == "better":
            return Message("{b} is better than {a}", a=a, b=b)
        if self.why_no_verdict:
            return Message("No verdict on {b} against {a}", a=a, b=b)
        if known := self.fallen or self.mended:
            return Message("{known} The rates show no clear change.", known=known[0])
        return Message("Cannot tell whether {b} is better or worse than {a}", a=a, b=b)

    @property
    def findings(self) -> list[tuple[Message, Conclusion]]:
        """What got worse or better whatever the rates say. It is shown before them."""
        worse: list[tuple[Message, Conclusion]] = [(each, "worse") for each in (*self.broken, *self.fallen)]
        return worse + [(each, "better") for each in self.mended]

    @property
    def under_headline(self) -> list[tuple[Message, Conclusion]]:
        """The findings that the headline has not named."""
        return self.findings[1:] if self.verdict == "unclear" and not self.why_no_verdict else self.findings

    @property
    def evidence(self) -> list[Message]:
        return [rate.sentence for rate in self.rates]

    @property
    def warnings(self) -> list[Message]:
        unsettled = self.tested == "unclear" and any(rate.interval.conclusion != "unclear" for rate in self.rates)
        return [*self.why_no_verdict, *self.cautions, *[self.unsettled] * unsettled]

    def fall(self, false_alarms: float) -> Message | None:
        """For an alert that may be raised by chance this often. Each rate gets half of that."""
        for rate in () if self.why_no_verdict else self.rates:
            if rate.difference < 0 and rate.p < false_alarms / 2:
                return Message(
                    "{rate}: down from {before} to {after}, which is more than noise.",
                    rate=RATE_NAMES[rate.least],
                    before=percent(rate.before),
                    after=percent(rate.after),
                )
        return None
