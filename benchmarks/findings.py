"""How often findings are made of noise: python -m benchmarks.findings RUN... [--shuffles N]

Every column of the runs' file but the questions' is dealt to other rows, all in one order.
"""

import argparse
from unittest.mock import patch

import numpy as np

from pith.workspace.analysis import findings
from pith.workspace.coding import views
from pith.workspace.home import database


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=int, nargs="+")
    parser.add_argument("--shuffles", type=int, default=100)
    given = parser.parse_args()
    asked = [views.of_run(run) for run in given.run]
    cells, kinds = asked[0].cells, []
    for seed in range(given.shuffles):
        shuffled = cells.take(np.random.default_rng(seed).permutation(len(cells)))
        for position in (view.text_column for view in asked):
            shuffled = shuffled.set_column(position, cells.field(position), cells[position])
        database().caches.clear()
        with patch.object(views.View, "cells", shuffled):
            kinds.append({f.kind for f in findings.of(asked).shown} & {"difference", "driver"})
    for kind in ("difference", "driver"):
        print(f"With a {kind}: {sum(kind in found for found in kinds)}")
    print(f"With neither: {kinds.count(set())} of {len(kinds)}")


if __name__ == "__main__":
    main()
