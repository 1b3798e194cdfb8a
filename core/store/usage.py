"""The calls and tokens that tasks have used."""

from sqlalchemy import ColumnElement, Table, func, select

from turnscore.core.store.database import Store
from turnscore.core.store.tables.tasks import discarded_calls, scorings, simulator_calls, tasks, transcripts, verdicts
from turnscore.core.values.failures import Party
from turnscore.core.values.plans import Plan
from turnscore.core.values.records import Scoring
from turnscore.core.values.sessions import Usage


def total_usage(store: Store, table: Table, where: ColumnElement[bool]) -> Usage:
    return Usage(*store.rows(select(*_sums(table)).where(where))[0])


def _sums(table: Table) -> list[ColumnElement[int]]:
    return [func.coalesce(func.sum(column), 0) for column in table.c[Usage.__struct_fields__]]


def usage_of(store: Store, scoring: Scoring) -> tuple[Usage, Usage]:
    """Of the task's bot and of the scoring's judge, with the calls whose result was not kept."""
    discarded = discarded_calls.c
    bot = total_usage(store, transcripts, transcripts.c.task_id == scoring.task_id)
    bot += total_usage(store, discarded_calls, (discarded.task_id == scoring.task_id) & (discarded.party == "bot"))
    judge = total_usage(store, verdicts, verdicts.c.scoring_id == scoring.id)
    judge += total_usage(store, discarded_calls, (discarded.scoring_id == scoring.id) & (discarded.party == "judge"))
    return bot, judge


def usual_usage(store: Store, plan: Plan, party: Party) -> tuple[Usage, int] | None:
    """The tokens, and the sessions that they were for, of this bot's or model's latest task of the plan's type.

    A task on the same test set comes first, since its sessions are as long.
    """
    owner = {"bot": tasks.c.bot, "simulator": tasks.c.simulator, "judge": scorings.c.judge}[party]
    same_party = func.json_extract_string(owner, "$.endpoint_id") == str(plan.parties[party].endpoint_id)
    if party == "judge":
        spent = verdicts
        source = verdicts.join(scorings, scorings.c.id == verdicts.c.scoring_id).join(
            tasks, tasks.c.id == verdicts.c.task_id
        )
    else:
        spent = transcripts if party == "bot" else simulator_calls
        source = spent.join(tasks, tasks.c.id == spent.c.task_id)
    query = (
        select(func.count(), *_sums(spent))
        .select_from(source)
        .where(same_party, tasks.c.type == plan.type, spent.c.tokens_in + spent.c.tokens_out > 0)
        .group_by(tasks.c.id, tasks.c.set_id)
        .order_by(tasks.c.set_id.is_not_distinct_from(plan.set_id).desc(), tasks.c.id.desc())
    )
    return next(((Usage(*sums), count) for count, *sums in store.rows(query.limit(1))), None)
