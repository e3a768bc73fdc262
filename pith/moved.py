"""The import paths of release 0.1.0, kept working for programs and pickles that use them.

Pith's own code never imports them. `tests/test_moved.py` tries every name of that release.
"""

import sys
from collections.abc import Sequence
from functools import reduce
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

# Within `pith`: an old module and the modules that hold its names now, or `module:name` for a name
# that changed. A module that is listed and still exists keeps its own names, and gains these.
MOVED = {
    "cli.keeping": "",
    "cli.keeping:export": "cli.results:export",
    "cli.options": "cli.terminal",
    "cli.sharing": "cli.keeping",
    "cli.upkeep": "cli.keeping",
    "engine.analysis": "",
    "engine.analysis.breakdown": "engine.statistics.tally",
    "engine.analysis.clusters": "engine.vectors",
    "engine.analysis.clusters:ROUNDS": "engine.vectors:K_MEANS_ROUNDS",
    "engine.analysis.clusters:SAMPLE": "engine.vectors:WARD_SAMPLE",
    "engine.analysis.codebook": "engine.codebook.replay",
    "engine.analysis.codebook:FURTHER_WEIGHT": (
        "engine.training.recipe:FIRST_THRESHOLDS.further_weight"
    ),
    "engine.analysis.coding": "engine.coding engine.vectors engine.coding.predictions",
    "engine.analysis.coding_words": "engine.topics.words",
    "engine.analysis.colours": "charts.shapes",
    "engine.analysis.confidence": "engine.training.fitting engine.vectors",
    "engine.analysis.edits": "engine.codebook.edits engine.training.recipe",
    "engine.analysis.edits:new_ids": "retired:new_ids",
    "engine.analysis.edits:subjects": "retired:subjects",
    "engine.analysis.examples": "engine.topics.examples",
    "engine.analysis.explanation": "engine.topics.explanation",
    "engine.analysis.explanation:Mark": "engine.coding.mentions:Mention",
    "engine.analysis.groups": "engine.statistics.groups",
    "engine.analysis.intervals": "engine.statistics.significance",
    "engine.analysis.joining": "engine.coding",
    "engine.analysis.key_words": "retired",
    "engine.analysis.ledger": "engine.codebook.replay",
    "engine.analysis.ledger:Entries": "retired:Entries",
    "engine.analysis.ledger:Ledger": "retired:Ledger",
    "engine.analysis.ledger:PART_FIT": "engine.training.recipe:FIRST_THRESHOLDS.part_fit",
    "engine.analysis.ledger:PART_LEAD": "engine.training.recipe:FIRST_THRESHOLDS.part_lead",
    "engine.analysis.ledger:PLAIN_FIT": "engine.training.recipe:FIRST_THRESHOLDS.plain_fit",
    "engine.analysis.maps": "engine.topics.maps retired",
    "engine.analysis.matching": "engine.topics.stability",
    "engine.analysis.metrics": "engine.training.metrics",
    "engine.analysis.names": "engine.topics.names",
    "engine.analysis.outline": "engine.codebook.replay",
    "engine.analysis.periods": "engine.statistics.periods",
    "engine.analysis.phrases": "engine.topics.phrases engine.text.preprocessing engine.vectors",
    "engine.analysis.rules": "engine.codebook.rules",
    "engine.analysis.search": "engine.topics.search",
    "engine.analysis.seasons": "engine.statistics.trends",
    "engine.analysis.stability": "engine.topics.stability",
    "engine.analysis.suggestions": "engine.codebook.suggestions",
    "engine.analysis.summaries": "engine.codebook.replay",
    "engine.analysis.summaries:summarise": "retired:summarise",
    "engine.analysis.themes": "engine.topics.themes",
    "engine.analysis.topic_words": "engine.topics.words",
    "engine.analysis.trends": "engine.statistics.trends",
    "engine.answers": "engine.training.training_set engine.coding.predictions",
    "engine.categories": "engine.training.categories engine.training.recipe",
    "engine.chunks": "engine.coding.coder",
    "engine.codebook_file": "engine.codebook.file",
    "engine.coded": "engine.coding.predictions",
    "engine.coder": "engine.coding.coder engine.coding.comma_rules",
    "engine.coder:EVERY_PART_UP_TO": "engine.training.recipe:FIRST_THRESHOLDS.every_part_up_to",
    "engine.coder:PROMISING_LEAD": "engine.training.recipe:FIRST_THRESHOLDS.promising_lead",
    "engine.errors": "",
    "engine.errors:is_full_card": "engine.errors:is_gpu_out_of_memory",
    "engine.learning": "engine.training.fitting",
    "engine.learning:learn": "retired:learn",
    "engine.material": "engine.training.training_set",
    "engine.material:Material": "engine.training.training_set:TrainingSet",
    "engine.material:prepare": "retired:prepare",
    "engine.models.beta": "engine.models.crntm",
    "engine.models.catalogue": "engine.models.registry",
    "engine.models.coding": "engine.models.codes",
    "engine.models.consolidation": "engine.models.guidance",
    "engine.models.devices": "engine.hardware engine.errors",
    "engine.models.features": "",
    "engine.models.features:unit": "retired:unit",
    "engine.models.gaussians": "engine.models.crntm",
    "engine.models.kmeans": "engine.models.context",
    "engine.models.kmeans:ward_groups": "engine.models.context:weighted_ward",
    "engine.models.measures": "engine.models.codes",
    "engine.models.neural": "engine.models.network engine.models.trainer",
    "engine.models.settings": "engine.models.registry",
    "engine.models.sparsity": "engine.models.nstc",
    "engine.models.topic_count": "engine.models.guidance",
    "engine.pipeline": "engine.training.recipe engine.coding.coder",
    "engine.pipeline:fit": "retired:fit",
    "engine.run": "engine.training.run engine.training.recipe",
    "engine.tables.code_pages": "engine.tables.read.text",
    "engine.tables.code_pages:likeliest_code_page": "engine.tables.read.text:detect_encoding",
    "engine.tables.date_spellings": "engine.tables.values",
    "engine.tables.dates": "engine.tables.values",
    "engine.tables.dialect": "engine.tables.read.delimited",
    "engine.tables.encoding": "engine.tables.read.text",
    "engine.tables.formats": "engine.tables.read engine.tables.table",
    "engine.tables.grid": "engine.tables.read.rows engine.tables.values",
    "engine.tables.json_lines": "engine.tables.read.json_lines",
    "engine.tables.notes": "engine.tables.table",
    "engine.tables.numbers": "engine.tables.values",
    "engine.tables.parquet": "engine.tables.read.parquet",
    "engine.tables.records": "engine.tables.read.delimited",
    "engine.tables.repair": "engine.tables.read.delimited",
    "engine.tables.source": "engine.tables.table",
    "engine.tables.spool": "engine.tables.table",
    "engine.tables.surveys": "engine.tables.header",
    "engine.tables.text_column": "engine.tables.guessing",
    "engine.tables.text_files": "engine.tables.read.text",
    "engine.tables.vocabulary": "engine.tables.columns",
    "engine.tables.workbook": "engine.tables.read.workbook",
    "engine.tables.write_csv": "engine.tables.write",
    "engine.tables.write_parquet": "engine.tables.write",
    "engine.tables.write_workbook": "engine.tables.write",
    "engine.tables.xlsx": "engine.tables.read.workbook",
    "engine.text.addresses": "engine.text.cleaning",
    "engine.text.bert": "engine.encoders.torch_networks",
    "engine.text.bert_files": "engine.encoders.files",
    "engine.text.bert_int8": "engine.encoders.bert_int8",
    "engine.text.embedding_cache": "engine.encoders.cache",
    "engine.text.encoder_files": "engine.encoders.files",
    "engine.text.encoders": "engine.encoders.sentence engine.encoders.word_vectors",
    "engine.text.encoders:BLOCK_ON_CARD": "engine.encoders.sentence:BLOCK_ON_GPU",
    "engine.text.families": "engine.text.words",
    "engine.text.general_encoder": "engine.encoders.torch_networks",
    "engine.text.hardware": "engine.hardware",
    "engine.text.hardware:graphics_cards": "engine.hardware:visible_gpus",
    "engine.text.mapped": "engine.encoders.cache",
    "engine.text.neighbours": "engine.models.context",
    "engine.text.onnx_graph": "engine.encoders.bert_int8",
    "engine.text.sampling": "engine.text.language",
    "engine.text.scripts": "engine.text.cleaning",
    "engine.text.segmenters": "engine.text.words",
    "engine.text.set_apart": "engine.text.boilerplate",
    "engine.text.spans": "engine.text.cleaning",
    "engine.text.stop_words": "engine.text.words",
    "engine.text.vectors": "engine.vectors",
    "engine.text.parts": "engine.coding.comma_rules retired",
    "engine.text.word_vectors": "engine.encoders.word_vectors",
    "pages.parts.adding": "pages.parts.editing",
    "pages.parts.editing": "pages.parts.actions",
    "pages.parts.bars": "pages.parts.charts",
    "pages.parts.bars:show": "pages.parts.charts:ranked_bars",
    "pages.parts.csv_button": "pages.parts.behind",
    "pages.parts.csv_button:offer": "pages.parts.behind:csv_button",
    "pages.parts.literal": "",
    "pages.parts.literal:hover": "retired:hover",
    "pages.parts.literal:plotly": "retired:plotly",
    "pages.parts.map_figures": "charts.of_maps",
    "pages.parts.own_categories": "pages.parts.starting",
    "pages.parts.own_categories:choose": "pages.parts.starting:own_categories",
    "services": "",
    "services.access": "",
    "services.access.guard": "server.guard",
    "services.access.guesses": "server.password",
    "services.access.origins": "server.guard",
    "services.access.origins:visitor": "server.guard:visitor_of",
    "services.access.password": "server.password",
    "services.access.provider": "server.provider",
    "services.access.sign_in": "server.guard",
    "services.backups": "server.backups",
    "services.breakdowns": "workspace.comparisons",
    "services.categories": "engine.training.categories engine.training.recipe",
    "services.cluster": "jobs.cluster",
    "services.codebooks": "workspace.codebooks",
    "services.coder": "jobs.resident",
    "services.coder_process": "jobs.resident",
    "services.columns": (
        "workspace.uploads "
        "workspace.datasets engine.text.language engine.text.boilerplate engine.text.preprocessing"
    ),
    "services.comparing": "workspace.comparisons jobs.queue",
    "services.comparing:match": "workspace.comparisons:of_runs",
    "services.datasets": "workspace.datasets workspace.uploads",
    "services.doctor": "server.doctor",
    "services.encoders": "workspace.home engine.encoders.files",
    "services.encoders:folder": "workspace.home:encoders_folder",
    "services.encoders:pinned": "workspace.home:pinned_name",
    "services.encoders:resolve": "workspace.home:resolve_name",
    "services.erasing": "workspace.datasets",
    "services.erasing:delete_file": "workspace.datasets:delete",
    "services.explorer": "workspace.explorer",
    "services.exports": "exports",
    "services.faults": "engine.errors",
    "services.figures": "charts",
    "services.figures.by_group": "charts.by_group",
    "services.figures.of_gates": "charts.of_runs",
    "services.figures.of_runs": "charts.of_runs retired",
    "services.figures.of_waves": "charts.by_group",
    "services.figures.of_waves:side_by_side": "charts.by_group:waves",
    "services.figures.of_waves:table": "charts.by_group:waves_data",
    "services.figures.over_time": "charts.over_time",
    "services.figures.shapes": "charts.shapes",
    "services.folders": "workspace.datasets",
    "services.folders:read": "workspace.datasets:read_path",
    "services.gates": "workspace.explorer",
    "services.gates:SAMPLE": "workspace.explorer:GATE_SAMPLE",
    "services.gates:Sample": "workspace.explorer:GateSample",
    "services.gates:of_texts": "workspace.explorer:gates_of",
    "services.gates:sample": "workspace.explorer:gate_sample",
    "services.home": "workspace.home",
    "services.jobs": "jobs.queue storage.jobs",
    "services.loading": "jobs.processes",
    "services.mapping": "jobs.maps engine.topics.maps",
    "services.mapping:flatten": "engine.topics.maps:umap_plane",
    "services.maps": "jobs.maps jobs.queue",
    "services.pace": "jobs.forecasts",
    "services.pace:CARD_GAIN": "jobs.forecasts:GPU_GAIN",
    "services.processes": "jobs.processes",
    "services.proposals": "workspace.proposals",
    "services.report": "exports.report",
    "services.report.contents": "exports.report",
    "services.report.contents:cards": "exports.report:topic_cards",
    "services.report.contents:groups": "retired:group_sections",
    "services.report.contents:GROUP_COLUMNS": "workspace.crosstabs:USUAL_COLUMNS",
    "services.report.contents:MOST_GROUPS": "workspace.crosstabs:USUAL_VALUES",
    "services.report.contents:means": "exports.report:mean_sections",
    "services.report.contents:trend": "exports.report:trend_section",
    "services.runs": "workspace.runs engine.training.recipe engine.training.run",
    "services.scores": "workspace.runs",
    "services.scores:measured": "workspace.runs:measured_scores",
    "services.server": "server.startup",
    "services.sharing": "workspace.codebooks engine.codebook.file",
    "services.sharing:load": "workspace.codebooks:from_file",
    "services.sharing:save": "workspace.codebooks:to_file",
    "services.sheets": "exports.sheets",
    "services.stages": "engine.progress",
    "services.stages:CODING": "engine.progress:CODING_STAGES",
    "services.stages:TRAINING": "engine.progress:TRAINING_STAGES",
    "services.supervisor": "jobs.supervisor",
    "services.training": "jobs.training workspace.runs",
    "services.views": "workspace.views",
    "services.views:View": "retired:View",
    "services.waves": "jobs.queue workspace.comparisons",
    "services.waves:compare": "workspace.comparisons:of_waves",
    "services.waves:jobs_of": "retired:coding_jobs",
    "services.waves:start": "jobs.queue:start_coding",
    "services.worker": "jobs.worker",
    "storage.codebooks": "storage.runs",
    "storage.datasets": "",
    "storage.datasets:ABANDONED_SECONDS": "retired:ABANDONED_SECONDS",
}


_patched: dict[Any, object] = {}


class _OldModule(ModuleType):
    """Reads and sets its names where they now stand, so that patching one still takes effect."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [own for own in dir(self) if not own.startswith("_") and hasattr(self, own)]
        if place := _place(self.__name__, name):
            return getattr(*place)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        is_own = name in vars(self) or isinstance(value, ModuleType)  # as a submodule is set
        if not is_own and (place := _place(self.__name__, name)):
            _patched.setdefault(place, getattr(*place))
            setattr(*place, value)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        """This is how a patch is undone, of a name that `vars` does not list."""
        place = None if name in vars(self) else _place(self.__name__, name)
        if place and place in _patched:
            setattr(*place, _patched.pop(place))
        else:
            super().__delattr__(name)

    def __call__(self, *args: Any, **named: Any) -> Any:
        """Importing it takes the place, in its package, of a function of the same name."""
        return getattr(self, self.__name__.rpartition(".")[2])(*args, **named)

    def __dir__(self) -> list[str]:
        old = self.__name__.removeprefix("pith.")
        renamed = (key.partition(":")[2] for key in MOVED if key.startswith(f"{old}:"))
        homes = (import_module(f"pith.{new}") for new in MOVED[old].split())
        return sorted({*vars(self), *renamed, *(name for home in homes for name in vars(home))})


def _place(module: str, name: str) -> tuple[object, str] | None:
    if name.startswith("__"):
        return None
    old = module.removeprefix("pith.")
    for target in MOVED.get(f"{old}:{name}", MOVED[old]).split():
        new, _, renamed = target.partition(":")
        *owners, last = (renamed or name).split(".")
        if hasattr(home := reduce(getattr, owners, import_module(f"pith.{new}")), last):
            return home, last
    return None


class _Loader(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _OldModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if self.path:
            super().exec_module(module)


class Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, _: object = None) -> ModuleSpec | None:
        if not name.startswith("pith.") or name.removeprefix("pith.") not in MOVED:
            return None
        spec = PathFinder.find_spec(name, path)
        if not (spec and spec.origin):  # an upgraded clone may keep the folder, for its bytecode
            spec = ModuleSpec(name, None, is_package=True)
        spec.loader = _Loader(name, spec.origin or "")
        return spec


sys.meta_path.insert(0, Finder)
