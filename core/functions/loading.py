"""Finding the function that someone named as FILE.py:NAME."""

import sys
from collections.abc import Callable
from functools import reduce
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from traceback import extract_tb
from types import ModuleType

from turnscore.core.functions.hashing import LIBRARIES
from turnscore.core.values.base import storable
from turnscore.core.values.i18n import UserError

LONGEST_CAUSE = 400


def load(file: str, name: str) -> Callable[..., object]:
    path = Path(file).resolve()
    if not path.is_file():
        raise UserError("There is no file {path}.", path=file)
    try:
        module = _module_at(path)
    except (Exception, SystemExit) as error:
        raise UserError("{path}: {cause}", path=file, cause=cause_of(error)) from error
    found = reduce(lambda owner, part: getattr(owner, part, None), name.split("."), module)  # type: ignore[arg-type, return-value]
    if not callable(found):
        raise UserError("{path} has no function “{name}”.", path=file, name=name)
    return found


def _module_at(path: Path) -> ModuleType:
    """It can import from its own folder or package, and from the current folder."""
    root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    name = ".".join(path.relative_to(root).with_suffix("").parts)
    if getattr(sys.modules.get(name), "__file__", None) == str(path):
        return sys.modules[name]
    sys.path[:0] = [folder for folder in dict.fromkeys(map(str, (root, Path.cwd()))) if folder not in sys.path]
    spec = spec_from_file_location(name, path)
    assert spec and spec.loader
    module = module_from_spec(spec)
    sys.modules.setdefault(name, module)
    spec.loader.exec_module(module)
    return module


def cause_of(error: BaseException) -> str:
    """What was raised, and the last line of the user's own code that led to it."""
    ours = (*LIBRARIES, "<frozen", str(Path(__file__).parent))
    frames = [frame for frame in extract_tb(error.__traceback__) if not frame.filename.startswith(ours)]
    place = f", at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return storable(f"{type(error).__name__}: {str(error)[:LONGEST_CAUSE]}".removesuffix(": ") + place)
