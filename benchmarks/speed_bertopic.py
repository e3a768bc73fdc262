"""Default BERTopic, from a CSV to codes on disk: `speed_bertopic.py FILE OUT`.

Run by speed.py, in the peers' environment.
"""

import json
import sys
import time
from pathlib import Path


def main(file: Path, out: Path) -> None:
    marks = [time.perf_counter()]
    import pandas as pd
    from bertopic import BERTopic
    from sentence_transformers import SentenceTransformer

    table = pd.read_csv(file, dtype=str, keep_default_na=False)
    texts = table["text"].tolist()
    marks.append(time.perf_counter())
    # What BERTopic() does by itself, taken apart to time it. The hub is not asked for updates.
    encoder = SentenceTransformer("all-MiniLM-L6-v2", device="cpu", local_files_only=True)
    embeddings = encoder.encode(texts)
    marks.append(time.perf_counter())
    model = BERTopic(embedding_model=encoder)
    table["topic"], _ = model.fit_transform(texts, embeddings)
    marks.append(time.perf_counter())
    out.mkdir(parents=True, exist_ok=True)
    table.to_csv(out / "codes.csv", index=False)
    model.get_topic_info().to_csv(out / "topics.csv", index=False)
    stages = ("importing and reading", "embedding", "clustering and words")
    seconds = {name: marks[step + 1] - marks[step] for step, name in enumerate(stages)}
    (out / "run.json").write_text(json.dumps({"seconds": seconds}), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
