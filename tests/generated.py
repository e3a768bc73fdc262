"""A small survey with planted themes, and a quick way to train on it."""

import csv
import random
from datetime import date, timedelta

THEMES = {
    "delivery": "delivery driver courier parcel late delayed van tracking doorstep arrival",
    "price": "price expensive cost discount voucher cheaper fee charge budget offer",
    "app": "app crash login password screen button update checkout freeze android",
    "fruit": "fruit bananas apples berries mouldy bruised ripe grapes peaches melon",
    "staff": "staff rude polite helpful agent phone chat manager queue answer",
}
UNSEEN = "parking garage barrier ticket spaces bay meter ramp permit attendant"
AWKWARD = ["$5 or $10", "**x**", "![a](b)", "<b>"]
AWKWARD_COLUMN = "Why? <b> **x** $5 or $10 ![a](b)"
TEXT_COLUMN = "What should we improve?"


def sentence(words, chance):
    return " ".join(chance.sample(words.split(), chance.randint(3, 5)))


def answers(rows, seed=0, themes=None):
    """Pairs of a theme and a text."""
    chance, themes = random.Random(seed), themes or THEMES
    chosen = [list(themes)[row % len(themes)] for row in range(rows)]
    return [(theme, sentence(themes[theme], chance)) for theme in chosen]


def write_survey(path, rows=300, *, seed=0, themes=None, awkward=False):
    """Columns: id, date, region, rating, theme (the planted one) and the text.

    The last three rows are a blank, a non-answer and a list of two themes. With `awkward`, the
    text column's name, the regions and some texts hold Markdown and HTML.
    """
    chance = random.Random(seed)
    ending = [("", ""), ("", "n/a"), ("", "late delivery driver, mouldy fruit bananas")]
    regions = AWKWARD if awkward else ["North", "South", "East"]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        question = AWKWARD_COLUMN if awkward else TEXT_COLUMN
        writer.writerow(["id", "date", "region", "rating", "theme", question])
        for row, (theme, text) in enumerate([*answers(rows - 3, seed, themes), *ending]):
            if awkward and theme and row % 3 == 0:
                text = f"{text} {' '.join(AWKWARD)}"
            day = date(2024, 1, 1) + timedelta(chance.randrange(700))
            writer.writerow(
                [f"{row:04}", day, chance.choice(regions), chance.randint(1, 5), theme, text]
            )
    return path


def _texts(path, column):
    from pith.jobs import training
    from pith.workspace.data import datasets

    upload = datasets.read(path, path.name)
    date_column = datasets.default_date_column(upload.columns)
    return training.Texts(upload, upload.table.names.index(column), date_column)


def fit(path, column=TEXT_COLUMN, **recipe):
    """Train in this process, in PITH_HOME, without a download. Returns the view."""
    from pith.engine.progress import TRAINING_STAGES, Stages
    from pith.engine.training.recipe import Recipe
    from pith.jobs import training
    from pith.workspace.coding import views

    recipe = Recipe(**{"topics": len(THEMES), "encoder": "corpus", **recipe})
    return views.get(training.train(_texts(path, column), recipe, Stages(TRAINING_STAGES)))


def apply(run_id, path, column=TEXT_COLUMN):
    from pith.engine.progress import CODING_STAGES, Stages
    from pith.jobs import training
    from pith.workspace.coding import views

    return views.get(training.apply(run_id, _texts(path, column), Stages(CODING_STAGES)))


def without_a_map_job(run_id):
    """Store the quick layout as a run's map, so that no server compiles UMAP beside the tests."""
    from pith.jobs import maps
    from pith.workspace.coding import views

    view = views.of_run(run_id)
    maps.save(view, maps.quick(view))
