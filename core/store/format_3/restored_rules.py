"""A restored version of a rule no longer counts as learned from what the versions in between had learned."""

from sqlalchemy import Connection


def upgrade(connection: Connection) -> None:
    connection.exec_driver_sql("""
        DELETE FROM lineage WHERE EXISTS (
            SELECT 1 FROM rule_versions AS restored
            JOIN rule_versions AS original
                ON original.rule_id = restored.rule_id AND original.criteria = restored.criteria
            JOIN optimisations ON optimisations.rule_id = restored.rule_id
            WHERE restored.id = lineage.rule_version_id AND optimisations.id = lineage.optimisation_id
                AND original.number < optimisations.saved_as AND optimisations.saved_as < restored.number
        )
    """)
