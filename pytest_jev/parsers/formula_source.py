"""Hashes the source of a composite's formula without running it, so that any revision can be compared."""

import ast
import sys
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from pytest_jev.core.errors import InputError, SourceLocation, suggest_name
from pytest_jev.core.serialization import compute_hash

type SourceReader = Callable[[str], bytes | None]  # takes a path from the project's root; None if absent
MAX_MODULES = 500


def list_module_paths(module: str) -> tuple[str, str]:
    """Return the paths that may define `module`, in the order in which Python tries them."""
    stem = module.replace(".", "/")
    return f"{stem}/__init__.py", f"{stem}.py"


def hash_formula(call: str, read_source: SourceReader, location: SourceLocation) -> str:
    """Return a hash of the function `call` and the project code that it can reach. Stored format.

    Comments, docstrings, formatting and the unused functions of its own module are not hashed.
    """
    module, _, name = call.partition(":")
    if not (parsed := _parse_module(module, read_source)):
        fix = f"create {list_module_paths(module)[1]}, relative to the project's root"
        raise InputError(f"the module of the formula {call} does not exist; {fix}", location)
    if name not in (names := set(_iterate_bound_names(parsed[1]))):
        raise InputError(
            f'{parsed[0]} does not define "{name}"; {suggest_name(name, sorted(names))}', location
        )
    _remove_unused_functions(parsed[1], name)
    sources, pending, visited = {}, [parsed], {module}
    while pending:
        path, tree = pending.pop()
        sources[path] = ast.unparse(_remove_docstrings(tree))
        if len(sources) > MAX_MODULES:
            fix = "move it to a module with fewer imports"
            raise InputError(
                f"the formula {call} imports over {MAX_MODULES} project modules; {fix}", location
            )
        imported = set(_iterate_imports(path, tree)) - visited
        visited |= imported
        pending += filter(None, (_parse_module(each, read_source) for each in sorted(imported)))
    return compute_hash(sorted(sources.items()))


def _parse_module(module: str, read_source: SourceReader) -> tuple[str, ast.Module] | None:
    for path in list_module_paths(module):
        if (source := read_source(path)) is not None:
            try:
                return path, ast.parse(source, path)
            except SyntaxError as error:
                location = SourceLocation(path, error.lineno or 1)
                raise InputError(f"this is not valid Python ({error.msg}); correct it", location) from None
    return None


def _iterate_bound_names(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Name(id=name, ctx=ast.Store()):
                yield name
            case ast.alias():
                yield node.asname or node.name


def _remove_unused_functions(tree: ast.Module, name: str) -> None:
    """Remove the undecorated top-level functions that neither `name` nor the other statements refer to."""
    unused = [node for node in tree.body if isinstance(node, ast.FunctionDef) and not node.decorator_list]
    pending = [node for node in tree.body if node not in unused] + [ast.Expr(ast.Name(name))]
    while pending:
        names = {node.id for node in ast.walk(pending.pop()) if isinstance(node, ast.Name)}
        pending += [node for node in unused if node.name in names]
        unused = [node for node in unused if node.name not in names]
    tree.body = [node for node in tree.body if node not in unused]


def _remove_docstrings(tree: ast.Module) -> ast.Module:
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef)
            and ast.get_docstring(node) is not None
        ):
            del node.body[0]
    return tree


def _iterate_imports(path: str, tree: ast.Module) -> Iterator[str]:
    """Yield each name that importing the module at `path` may load as a module, parent packages included."""
    yield from (".".join(parent.parts) for parent in PurePosixPath(path).parents[:-1])
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = []
            if isinstance(node, ast.ImportFrom):
                prefix = path.split("/")[: -node.level] + (node.module.split(".") if node.module else [])
            for alias in node.names:
                parts = [*prefix, *alias.name.split(".")]
                if parts[0] != "pytest_jev" and parts[0] not in sys.stdlib_module_names:
                    yield from (
                        ".".join(parts[:count]) for count in range(1, len(parts) + (parts[-1] != "*"))
                    )
