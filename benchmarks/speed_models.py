"""What each model costs, as a multiple of the default's time in the same round.

    python -m benchmarks.speed_models banking77.csv:77 [--model crntm-gmd]

The embeddings are cached first, since they would hide the difference.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.speed import file_and_topics, fit
from pith.engine.models.registry import DEFAULT_MODEL, MODELS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=file_and_topics, metavar="FILE:TOPICS")
    parser.add_argument("--model", action="append", choices=MODELS, help="by default, all")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    file, topics = arguments.corpus
    others = [model for model in arguments.model or MODELS if model != DEFAULT_MODEL]
    with tempfile.TemporaryDirectory() as home:
        fit(file, topics, Path(home))
        rounds = [
            {
                model: fit(file, topics, Path(home), model=model)
                for model in [DEFAULT_MODEL, *others]
            }
            for _ in range(arguments.rounds)
        ]
    for model in others:
        pairs = [(costs[model], costs[DEFAULT_MODEL]) for costs in rounds]
        whole = median(cost.seconds / default.seconds for cost, default in pairs)
        training = median(
            cost.stages["training"] / default.stages["training"] for cost, default in pairs
        )
        print(f"{model}: training {training:.2f}, the whole command {whole:.2f}")


if __name__ == "__main__":
    main()
