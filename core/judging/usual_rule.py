"""The rule that a new task starts from."""

from core.i18n import Language
from core.store.database import Store
from core.store.judging.rules import versions_of
from core.store.running.records import RuleVersion
from core.store.running.scorings import get_scoring
from core.store.running.tasks import list_tasks
from core.workspace import default_rule


def usual_rule(store: Store, set_id: int | None, language: Language) -> RuleVersion:
    """The newest version of the rule that scored the set's last task, so that its tasks can be compared."""
    last = next((task for task in list_tasks(store) if task.set_id == set_id), None)
    versions = versions_of(store, get_scoring(store, last.scoring_id).rule.rule_id) if last else []
    return versions[0] if versions else default_rule(store, language)
