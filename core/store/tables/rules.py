"""Rules, their optimisations, and every answer that those have paid for."""

from sqlalchemy import Column, Integer, String, Table

from turnscore.core.store.tables.columns import Json, created, flag, identity, metadata
from turnscore.core.values.failures import Failure
from turnscore.core.values.optimisations import Example, Proof, Proposal
from turnscore.core.values.records import RuleVersion, Version
from turnscore.core.values.scores import Criteria, Verdict

rules = Table(
    "rules",
    metadata,
    identity("rules"),
    Column("name", String),
    Column("language", String),  # of a starter rule
    flag("demo"),
)

rule_versions = Table(
    "rule_versions",
    metadata,
    identity("rule_versions"),
    Column("rule_id", Integer),
    Column("number", Integer),
    Column("criteria", Json(Criteria)),
    Column("origin", String),
    *created(),
)

# The optimisations behind a version, its ancestors' included. It outlives the rule, as scorings' copies do.
lineage = Table("lineage", metadata, Column("rule_version_id", Integer), Column("optimisation_id", Integer))


def _owned(name: str, *columns: Column[int] | Column[str]) -> Table:
    return Table(f"optimisation_{name}", metadata, Column("optimisation_id", Integer), *columns)


optimisations = Table(
    "optimisations",
    metadata,
    identity("optimisations"),
    Column("rule_id", Integer),
    Column("rule", Json(RuleVersion)),
    Column("judge", Json(Version)),
    *(Column(name, Integer) for name in ("budget", "calls", "learned", "held_out", "spare")),
    Column("status", String),
    Column("failure", Json(Failure)),
    Column("proposal", Json(Criteria)),
    Column("analysis", String),
    Column("proof", Json(Proof)),
    Column("saved_as", Integer),
    *created(),
)

# These two quote conversations, so their rows go with the task.
examples = _owned(
    "examples",
    Column("task_id", Integer),
    Column("position", Integer),
    Column("part", String),  # only format 1 filled it
    Column("content", Json(Example)),
)
trials = _owned("trials", Column("task_id", Integer), Column("key", String), Column("content", Json(Verdict)))

# Until the optimisation is done.
proposals = _owned("proposals", Column("key", String), Column("content", Json(Proposal)))

# Never deleted: a copy of the rule, or another task with the same case, still needs to know.
learned_cases = _owned("learned_cases", Column("case_key", String))
