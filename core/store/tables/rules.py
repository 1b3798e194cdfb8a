from sqlalchemy import Column, Integer, String, Table

from core.store.tables.columns import Json, created, flag, identity, metadata
from core.values import Criteria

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
