"""A link to where there is still something to verify."""

from collections.abc import Sequence

from core.analysis.figures import figures_of
from core.store.running.records import Scoring
from core.workspace import shared_store
from pages import routes
from pages.widgets.text import t

MOST_TRIED = 5


def verify_more_link(scorings: Sequence[Scoring]) -> None:
    """To the latest of their tasks that is not fully verified, or else to the list of all that wait."""
    latest = sorted({each.task_id: each for each in scorings}.values(), key=lambda each: -each.task_id)[:MOST_TRIED]
    task_id = next((each.task_id for each in latest if figures_of(shared_store(), each).unverified), None)
    routes.link("review", t("Verify more sessions"), "fact_check", task=task_id)
