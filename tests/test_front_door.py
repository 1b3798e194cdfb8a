"""Pages, commands and routes change the store only through a function of core that lies outside core/store."""

import ast
from pathlib import Path

import pytest

from turnscore.core.paths import ROOT

STORE = "turnscore.core.store"
WRITES = {"write", "write_or_keep", "after_commit", "execute", "erase", "insert", "insert_many"}
QUERIES = {"rows", "scalar", "all", "first"}


def references(tree, module=""):
    """Each node that names something, with its full name. A method of a store is `Store.METHOD`."""
    known = {node.name: f"{module}.{node.name}" for node in tree.body if isinstance(node, ast.FunctionDef)}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            known |= {each.asname or each.name: f"{node.module}.{each.name}" for each in node.names}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in known:
            yield node, known[node.id]
        elif isinstance(node, ast.Attribute):
            owner = ast.unparse(node.value)
            is_store = owner.removesuffix("()").endswith("store")
            yield node, f"{'Store' if is_store else known.get(owner, owner)}.{node.attr}"


@pytest.fixture(scope="module")
def writers():
    """The store's methods and functions that write, themselves or through another."""
    uses = {}
    for path in (ROOT / "core/store").rglob("*.py"):
        tree, module = ast.parse(path.read_text("utf-8")), module_of(path)
        named = dict(references(tree, module))
        for function in (node for node in tree.body if isinstance(node, ast.FunctionDef)):
            uses[f"{module}.{function.name}"] = {named.get(node) for node in ast.walk(function)}
    found = {f"Store.{method}" for method in WRITES}
    while more := {name for name, used in uses.items() if used & found} - found:
        found |= more
    return found


def module_of(path: Path):
    return ".".join(("turnscore", *path.relative_to(ROOT).with_suffix("").parts))


def breaches(source, writers):
    forbidden = writers | {f"Store.{method}" for method in QUERIES}
    named = {name for _, name in references(ast.parse(source))}
    return {name for name in named if name in forbidden or name.startswith(f"{STORE}.tables")}


def test_no_page_command_or_route_writes_to_the_store_or_touches_a_table(writers):
    paths = [path for folder in ("pages", "core/cli", "core/api") for path in (ROOT / folder).rglob("*.py")]
    found = {module_of(path): breaches(path.read_text("utf-8"), writers) for path in paths}
    assert {module: names for module, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("source", "noticed"),
    [
        ("with console.store.write(): pass", True),
        ("shared_store().rows(query)", True),
        (f"from {STORE}.sets import delete_set as drop\npartial(drop, store)", True),
        (f"from {STORE} import rules\nonce(rules.copy_rule, store)", True),
        (f"from {STORE}.endpoints import set_key\nset_key(store)", True),
        (f"from {STORE}.tables.sets import cases\ncases.delete()", True),
        (f"from {STORE} import rules\nst.write(rules.list_rules(store))", False),
    ],
)
def test_a_breach_is_noticed(writers, source, noticed):
    assert bool(breaches(source, writers)) == noticed
