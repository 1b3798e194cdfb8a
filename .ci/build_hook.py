"""Puts `core/public/turnscore` at the top of a wheel. An editable install reads it where it is, and needs no copy."""

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PublicPackage(BuildHookInterface):
    def initialize(self, version, build_data):
        if version != "editable":
            build_data["force_include"]["core/public/turnscore"] = "."
