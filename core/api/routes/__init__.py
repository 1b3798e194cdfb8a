"""A module a resource, each with its types and its `router`."""
