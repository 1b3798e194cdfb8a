"""The columns in which turnscore's own exports give scores. As fields they would go stale."""

from collections.abc import Sequence

from turnscore.core.values.i18n import LANGUAGES, Message

JUDGE_SCORE = Message("Session score by the judge")
USABILITY = "usability"  # of a log's export


def result_columns(titles: Sequence[str]) -> list[int]:
    """In a task's export, these are all that it does not call fields."""
    in_json = {"judge_score", "excluded", "judge"} <= set(titles)
    if in_json or any(JUDGE_SCORE.text(language) in titles for language in LANGUAGES):
        return [index for index, title in enumerate(titles) if not title.startswith("fields.")]
    return [index for index, title in enumerate(titles) if title == USABILITY and "time" in titles]
