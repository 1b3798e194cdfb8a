"""The parts of the bots view. The judge models view shares its list of versions."""
