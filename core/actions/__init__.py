"""The front door: what turnscore does, as plain functions. Commands, routes, forms and schedules all call these."""
