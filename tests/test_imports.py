"""Imports run one way: pages and the command line call services, which call engine and storage."""

import ast
import subprocess
import sys
import tomllib
from collections.abc import Iterable, Iterator
from importlib.metadata import packages_distributions
from importlib.util import resolve_name
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parent.parent
BESIDE_PACKAGE = ("engine", "storage", "pages", "app")

FRONT = ("pith.app", "pith.pages", "pith.cli", "pith.__main__")
SQL = ("sqlalchemy", "alembic", "sqlite3")
PLAIN_ENGINE = (  # types, constants and array code
    "pith.engine.errors",
    "pith.engine.progress",
    "pith.engine.tables",
    "pith.engine.analysis",
    "pith.engine.models.registry",
    "pith.engine.models.settings",
    "pith.engine.models.result",
)
MODEL_LIBRARIES = {"torch", "numpy", "scipy", "sklearn"}
OTHER_PROCESSES = (
    "pith.services.worker",
    "pith.services.coder_process",
    "pith.services.training",
    "pith.services.cluster",
    "pith.services.mapping",
)

# Who, may not import what, except what.
RULES = {
    "pages and the command line go through services": (
        FRONT,
        ("pith.storage", "pith.engine", "torch", *SQL),
        PLAIN_ENGINE,
    ),
    "services know no page": (("pith.services",), FRONT, ()),
    "the engine knows only itself": (
        ("pith.engine",),
        ("pith", "streamlit", *SQL),
        ("pith.engine", "pith.__version__"),
    ),
    "storage knows only itself and the engine's errors": (
        ("pith.storage",),
        ("pith", "streamlit", "torch"),
        ("pith.storage", "pith.engine.errors", "pith.__version__"),
    ),
    "nothing uses a name that a wheel lacks": (
        ("pith",),
        (*BESIDE_PACKAGE, "tests", "benchmarks", "pith.tests", "pith.benchmarks"),
        (),
    ),
}


def within(name: str, packages: Iterable[str]) -> bool:
    return any(name == package or name.startswith(f"{package}.") for package in packages)


def source_files() -> Iterator[tuple[str, str, Path]]:
    """Each source file's module name, package name and path."""
    for folder in ("pith", *BESIDE_PACKAGE):
        for path in (*ROOT.glob(f"{folder}.py"), *(ROOT / folder).rglob("*.py")):
            name = ".".join(path.relative_to(ROOT).with_suffix("").parts)
            name = name if folder == "pith" else f"pith.{name}"
            yield name.removesuffix(".__init__"), name.rpartition(".")[0], path


def imported_names(source: str, package: str) -> set[str]:
    """Every name that the source imports, inside functions too, spelled in full."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names |= {f"{module}.{alias.name}" for alias in node.names}
    return names


def reachable(starts: Iterable[str], imports: dict[str, set[str]]) -> set[str]:
    """The modules that importing `starts` can load, parent packages included."""
    seen, queue = set(), list(starts)
    while queue:
        name = queue.pop()
        # pith/__init__.py is lazy, which the run-time test below proves.
        if name in seen or "." not in name:
            continue
        seen.add(name)
        queue += [name.rpartition(".")[0], *imports.get(name, ())]
    return seen & set(imports)


def libraries_loaded_by(modules: list[str]) -> set[str]:
    code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    result = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return {name.partition(".")[0] for name in result.stdout.split()}


@pytest.fixture(scope="module")
def imports() -> dict[str, set[str]]:
    return {
        name: imported_names(path.read_text(encoding="utf-8"), package)
        for name, package, path in source_files()
    }


def test_every_form_of_import_is_seen():
    source = "import a.b as c\nfrom .. import storage\ndef f():\n    from .d import e"
    assert imported_names(source, "pith.pages") == {"a.b", "pith.storage", "pith.pages.d.e"}


@pytest.mark.parametrize("rule", RULES)
def test_layers(rule, imports):
    layer, forbidden, allowed = RULES[rule]
    modules = [module for module in imports if within(module, layer)]
    faults = [
        f"{module} imports {name}"
        for module in modules
        for name in sorted(imports[module])
        if within(name, forbidden) and not within(name, allowed)
    ]
    assert modules
    assert not faults, "\n".join(faults)


def test_models_run_on_a_bare_gpu_machine(imports):
    models = [module for module in imports if within(module, ["pith.engine.models"])]
    allowed = {"pith", *MODEL_LIBRARIES, *sys.stdlib_module_names}
    faults = [
        f"{module} imports {name}"
        for module in sorted(reachable(models, imports))
        for name in sorted(imports[module])
        if not within(name, allowed)
    ]
    assert models
    assert not faults, "\n".join(faults)


def test_every_library_is_a_declared_dependency(imports):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = [*project["dependencies"], *project["optional-dependencies"]["cluster"]]
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    allowed = {"pith", *sys.stdlib_module_names} | {
        library
        for library, distributions in packages_distributions().items()
        if declared & set(map(canonicalize_name, distributions))
    }
    used = {name.partition(".")[0] for names in imports.values() for name in names}
    assert not used - allowed, "add these to pyproject.toml and requirements.txt"


def test_importing_the_package_loads_no_library():
    assert not libraries_loaded_by(["pith"]) & {*MODEL_LIBRARIES, "pandas", "streamlit", *SQL}


def test_embedding_can_begin_before_torch_has_loaded():
    assert "torch" not in libraries_loaded_by(["pith.services.training"])


def test_the_web_process_loads_neither_torch_nor_umap(imports):
    modules = [
        module
        for module in imports
        if within(module, ["pith.services", "pith.pages.parts", "pith.cli"])
        and not within(module, OTHER_PROCESSES)
    ]
    assert not libraries_loaded_by(modules) & {"torch", "umap"}
