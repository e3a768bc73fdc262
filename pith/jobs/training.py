"""Train a run or code a file, and save the result whole or not at all."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
from scipy import sparse
from sqlalchemy.orm import Session

from pith.engine.codebook.edits import Edit, latest_learning
from pith.engine.codebook.learning import Rows
from pith.engine.codebook.replay import Outline
from pith.engine.coding.coder import Chunk, Coder, code_chunk
from pith.engine.coding.predictions import Coded
from pith.engine.encoders.sentence import open_encoder
from pith.engine.hardware import INT8, choose_device
from pith.engine.progress import Progress, Slice, Stages
from pith.engine.tables import Column
from pith.engine.tables.table import Spool
from pith.engine.training.metrics import label_metrics
from pith.engine.training.recipe import Recipe
from pith.engine.training.training_set import bags_of_words, embedded
from pith.jobs import forecasts, resident
from pith.jobs.cluster import Cluster
from pith.jobs.processes import load_models
from pith.storage import codings, tables
from pith.storage import datasets as stored_datasets
from pith.storage import runs as stored_runs
from pith.storage.codings import OnSaved
from pith.workspace import codebooks, datasets, recoding, review_files, reviews, runs
from pith.workspace.earlier_codes import EarlierCodes
from pith.workspace.home import database, embeddings_folder, graphs_folder, resolve_name
from pith.workspace.runs import open_coder
from pith.workspace.views import View

MAX_LABELLED_ROWS = 30_000


@dataclass(frozen=True)
class Texts:
    """A column of a stored dataset, or of a file that is stored only if the work succeeds."""

    source: datasets.Upload | datasets.Dataset
    text_column: int
    date_column: int | None = None

    def column(self, position: int) -> pa.ChunkedArray:
        return self.cells.column(position)

    def described(self, position: int) -> Column:
        if isinstance(self.source, datasets.Upload):
            return self.source.column(position)
        return self.source.columns[position]

    @cached_property
    def cells(self) -> Spool:
        if isinstance(self.source, datasets.Upload):
            return self.source.table.spool
        return datasets.spooled(self.source.id)

    @property
    def chunk_count(self) -> int:
        return -(-self.cells.rows // datasets.CHUNK_ROWS)

    def chunks(self) -> Iterator[list[str]]:
        for batch in self.cells.batches(datasets.CHUNK_ROWS, [self.text_column]):
            yield batch.column(0).to_pylist()


def train(
    texts: Texts,
    recipe: Recipe,
    stages: Stages,
    *,
    label_column: int | None = None,
    cluster: Cluster | None = None,
    on_saved: OnSaved | None = None,
    earlier: EarlierCodes | None = None,
) -> int:
    """Train, code every row, learn from `earlier` codes, and save. Returns the coding's id."""
    column = texts.column(texts.text_column)
    usual = recipe.preprocessing or datasets.detect_preprocessing(column)
    recipe = replace(recipe, preprocessing=usual)
    for note in datasets.leavings(column, usual).notes:
        stages.note(note)
    if earlier:
        if known := [category.name for category in recipe.categories]:
            review_files.note_new_topics(earlier.names, known, stages.note)
        recipe = replace(
            earlier.added_to(recipe), preprocessing=earlier.answering(usual, stages.note)
        )
    forecast = forecasts.of_training(column, recipe)
    if not cluster:
        stages.expect(forecast.stages, str(forecast))
    guided = earlier.as_examples(recipe) if earlier else recipe
    coder = _fit(column.unique().to_pylist(), guided, stages, cluster)
    with _staged(texts, _coded_here(texts, coder, stages), stages, is_training=True) as coding_id:
        edits = _learned_from(earlier, coder, coding_id, texts, stages) if earlier else []
        metrics = dict(coder.run.info.metrics)
        if label_column is not None:
            metrics |= _against_labels(coding_id, texts.column(label_column), recipe.seed)
        info = replace(
            coder.run.info, metrics=metrics, seconds=stages.seconds(), notes=stages.notes
        )
        row = tables.Run(
            source=texts.source.name,
            question=texts.described(texts.text_column).name,
            info=info.to_json(),
            recipe=recipe.to_json(),
            arrays=coder.run.arrays_to_bytes(),
        )
        with database().write() as session:
            codebook = stored_runs.add(session, row, coder.run.names)
            for edit in edits:
                codebooks.append(session, codebook, Outline(coder.run), [edit])
            _publish(session, coding_id, codebook.id, on_saved)
    if not cluster:
        _record_speed(forecast, coder, stages)
    return coding_id


def _fit(cells: list[str], recipe: Recipe, stages: Stages, cluster: Cluster | None) -> Coder:
    recipe = replace(recipe, word_vectors=recipe.word_vectors and resolve_name(recipe.word_vectors))
    device, bags = choose_device(recipe.device), bags_of_words(cells, recipe, stages)
    encoder = open_encoder(
        resolve_name(bags.encoder_name),
        device,
        stages,
        cache=embeddings_folder(),
        graphs=graphs_folder(),
    )
    if encoder and cluster:
        encoder.elsewhere = cluster.embedder(bags.encoder_name)
        encoder.read_elsewhere = cluster.reader(bags.encoder_name)
    stages.stage("Embedding")
    with ThreadPoolExecutor(1) as thread:
        loading = thread.submit(_get_ready)
        # Only int8 embeds without torch and Dask, which would trip over a half-imported library.
        if cluster or not encoder or encoder.precision != INT8:
            loading.result()
        training_set = embedded(bags, encoder, recipe.seed, stages)
        loading.result()
    from pith.engine.training.fitting import learn

    run = learn(training_set, recipe, device, stages)
    return Coder(run, encoder, run.info.device)


def _learned_from(
    earlier: EarlierCodes, coder: Coder, coding_id: int, texts: Texts, stages: Stages
) -> list[Edit]:
    stages.stage("Learning")
    run, review, worker = coder.run, earlier.review(coder.run, stages.note), recoding.here(coder)
    learned = reviews.taught(run, [review], _stored_rows(coding_id, texts), worker)
    chunks = _stored_rows(coding_id, texts)
    return [review, reviews.recode(run, coding_id, chunks, [review], learned, worker)]


def _stored_rows(coding_id: int, texts: Texts) -> Iterator[Rows]:
    stored = codings.chunks(database(), coding_id, codings.CODES)
    for data, cells in zip(stored, texts.chunks(), strict=True):
        yield Coded.from_parquet(data), pa.chunked_array([cells], pa.string())


def _get_ready() -> None:
    """Work for one core, which would otherwise leave the rest idle."""
    load_models()
    database()


def apply(
    run_id: int,
    texts: Texts,
    stages: Stages,
    *,
    device: str = "auto",
    cluster: Cluster | None = None,
    on_saved: OnSaved | None = None,
) -> int:
    """Code a file with a run and save the codes, a chunk at a time. Returns the coding's id."""

    def save(chunks: Iterable[Chunk], worker: recoding.Worker) -> int:
        with _staged(texts, chunks, stages, is_training=False) as coding_id:
            if latest_learning(edits := codebooks.current(run_id).edits):
                stages.stage("Applying what was learned")
                for position, rows in enumerate(_stored_rows(coding_id, texts)):
                    recoding.recoded(database(), coding_id, position, rows, edits, worker)
                    stages.advance((position + 1) / texts.chunk_count)
            with database().write() as session:
                _publish(session, coding_id, stored_runs.codebook_of(session, run_id).id, on_saved)
        return coding_id

    if cluster:
        return save(cluster.code(runs.load(run_id), texts.chunks()), partial(resident.call, run_id))
    column = texts.described(texts.text_column)
    forecast = forecasts.of_coding(texts.cells, column, runs.get(run_id).info, device)
    stages.expect(forecast.stages, str(forecast))
    load_models()
    coder = open_coder(run_id, device=choose_device(device), cached=True, progress=stages)
    coding_id = save(_coded_here(texts, coder, stages), recoding.here(coder))
    _record_speed(forecast, coder, stages)
    return coding_id


def learn(
    view: View, stages: Stages, *, device: str = "auto", on_saved: OnSaved | None = None
) -> str:
    """Learn from a codebook's manual codes in this process. Says what changed."""
    stages.stage("Learning")
    load_models()
    coder = open_coder(view.run_id, device=choose_device(device), cached=True, progress=stages)
    return reviews.learn(view, recoding.here(coder), stages, on_saved)


@contextmanager
def _staged(
    texts: Texts, chunks: Iterable[Chunk], stages: Stages, *, is_training: bool
) -> Iterator[int]:
    """Write the file, if it is new, and its codes. Neither shows until the block publishes."""
    stages.stage("Coding")
    source = texts.source
    if isinstance(source, datasets.Dataset):
        dataset_id, is_new = source.id, False
    else:
        dataset_id, is_new = datasets.stage(source)
    coding = tables.Coding(
        dataset_id=dataset_id,
        text_column=texts.text_column,
        date_column=texts.date_column,
        is_training=is_training,
    )
    try:
        pieces = _reported(chunks, texts.chunk_count, stages)
        with codings.staged(database(), coding, pieces) as coding_id:
            stages.stage("Saving")
            yield coding_id
    except BaseException:
        if is_new:
            stored_datasets.remove(database(), dataset_id)
        raise


def _coded_here(texts: Texts, coder: Coder, progress: Progress) -> Iterator[Chunk]:
    for step, cells in enumerate(texts.chunks()):
        yield code_chunk(coder, cells, Slice(progress, step, texts.chunk_count))


def _reported(chunks: Iterable[Chunk], count: int, progress: Progress) -> Iterator[bytes]:
    cut = max_tokens = 0
    for done, chunk in enumerate(chunks, 1):
        cut, max_tokens = cut + chunk.cut, chunk.max_tokens
        yield chunk.codes
        progress.advance(done / count)
    if cut:
        progress.note(
            f"{cut:,} {'text was' if cut == 1 else 'texts were'} cut to the encoder's length of "
            f"{max_tokens} tokens. All their words still count, and exports hold them whole."
        )


def _record_speed(forecast: forecasts.Forecast, coder: Coder, stages: Stages) -> None:
    seconds = sum(stages.seconds().get(stage.lower(), 0) for stage in forecast.other)
    encoder = coder.encoder
    forecast.record(seconds, *((encoder.seconds, encoder.cache_name) if encoder else (0.0, "")))


def _publish(session: Session, coding_id: int, codebook_id: int, on_saved: OnSaved | None) -> None:
    codings.publish(session, coding_id, codebook_id)
    if on_saved:
        on_saved(session, coding_id)


def _against_labels(coding_id: int, column: pa.ChunkedArray, seed: int) -> dict[str, float | None]:
    """Labels are read only here, after training has ended."""
    chunks = codings.chunks(database(), coding_id, codings.CODES)
    codes = sparse.vstack([Coded.from_parquet(c).whole.codes for c in chunks], format="csr")
    labels = np.array([label.strip() for label in column.to_pylist()], dtype=object)
    usable = np.flatnonzero((labels != "") & (np.diff(codes.indptr) > 0))
    rows = np.sort(np.random.default_rng(seed).permutation(usable)[:MAX_LABELLED_ROWS])
    return label_metrics(codes[rows].toarray(), labels[rows].astype(str), seed)
