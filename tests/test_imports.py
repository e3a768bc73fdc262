"""Imports run one way, down the layers, and never in a circle."""

import ast
import subprocess
import sys
import tomllib
from collections.abc import Iterable, Iterator
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from importlib.util import resolve_name
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parent.parent
BESIDE_PACKAGE = ("engine", "storage", "pages", "app")

SQL = ("sqlalchemy", "alembic", "sqlite3")
MODEL_LIBRARIES = {"torch", "numpy", "scipy", "sklearn"}
FRONT = ("pith.app", "pith.pages", "pith.cli", "pith.__main__")
WEB_PROCESS = [
    f"pith.{name}" for name in ("cli", "server", "exports", "charts", "jobs", "workspace")
] + [f"pith.pages.{name}" for name in ("shell", "widgets", "review")]
OTHER_PROCESSES = ("pith.jobs.worker", "pith.jobs.training", "pith.jobs.cluster")

# A module may import those of its own line and of the lines below. It belongs to the longest name.
LAYERS = (
    "app pages cli __main__",
    "server exports",
    "charts jobs",
    "workspace jobs.resident jobs.processes charts.shapes",
    "storage estimator",
    "engine.training engine.assistant",
    "engine.topics",
    "engine.review",
    "engine.codebook",
    "engine.sentiment",
    "engine.legacy",
    "engine.coding",
    "engine.training.run engine.training.recipe engine.run",
    "engine.statistics engine.discovery engine.legacy.formats",
    "engine.models engine.encoders engine.tables",
    "engine.text",
    "engine",
)
DEPTH = {f"pith.{name}": depth for depth, line in enumerate(LAYERS) for name in line.split()}

# Who, may not import what, except what.
RULES = {
    "pages and the command line run no query and no model": (
        FRONT,
        ("pith.storage", "torch", *SQL),
        (),
    ),
    "the engine knows no page and no database": (("pith.engine",), ("streamlit", *SQL), ()),
    "storage knows only itself and the engine's errors": (
        ("pith.storage",),
        ("pith", "streamlit", "torch"),
        ("pith.storage", "pith.engine.errors", "pith.__version__"),
    ),
    "nothing uses a name that a wheel lacks": (
        ("pith",),
        (*BESIDE_PACKAGE, "tests", "benchmarks", "training", "pith.tests", "pith.benchmarks"),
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


@pytest.fixture(scope="module")
def graph(imports) -> dict[str, set[str]]:
    """For each module, those of Pith that it imports."""
    return {
        module: {
            name if name in imports else name.rpartition(".")[0]
            for name in names
            if name.startswith("pith.")
        }
        - {"pith"}
        for module, names in imports.items()
    }


def test_no_import_goes_by_an_old_path_or_in_a_circle(graph):
    assert not set().union(*graph.values()) - set(graph)
    TopologicalSorter(graph).prepare()  # raises CycleError, with the circle


def test_no_module_imports_a_layer_above_it(graph):
    def depth(module):
        return DEPTH[max((name for name in DEPTH if within(module, [name])), key=len)]

    assert not [
        f"{module} imports {other}"
        for module, others in graph.items()
        for other in others
        if module != "pith" and depth(other) < depth(module)
    ]


@pytest.mark.parametrize("rule", RULES)
def test_forbidden_imports(rule, imports):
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
    assert "torch" not in libraries_loaded_by(["pith.jobs.training"])


def test_the_web_process_loads_neither_torch_nor_umap(imports):
    modules = [
        module
        for module in imports
        if within(module, WEB_PROCESS) and not within(module, OTHER_PROCESSES)
    ]
    assert not libraries_loaded_by(modules) & {"torch", "umap"}
