"""Teach each default encoder, and write its adapter.

python -m training [english] [multilingual] [--out FOLDER] [--device cuda]
"""

import argparse
from pathlib import Path

from pith.engine.encoders.adapter import FOLDER
from pith.engine.encoders.files import ENGLISH, MULTILINGUAL, fingerprint, locate_encoder
from training import surveys
from training.teaching import teach

EDITION = 1  # stored runs need the adapters of every edition that was released
# Each with its passes over the answers, and how much of the change is kept.
ENCODERS = {"english": (ENGLISH, 2, 0.7), "multilingual": (MULTILINGUAL, 1, 0.85)}


def report(step: int, steps: int, loss: float) -> None:
    if step % 100 == 0 or step == steps:
        print(f"step {step:,} of {steps:,}: loss {loss:.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the adapters of the default encoders.")
    parser.add_argument("encoders", nargs="*", metavar="|".join(ENCODERS), default=list(ENCODERS))
    parser.add_argument("--out", type=Path, default=FOLDER)
    parser.add_argument("--device", default="cpu")
    given = parser.parse_args()
    paths = {name: given.out / f"{name}-{EDITION}.safetensors" for name in given.encoders}
    if unknown := set(paths) - set(ENCODERS):
        parser.error(f"there is no encoder {unknown.pop()}")
    if any(path.exists() for path in paths.values()):
        parser.error(f"edition {EDITION} exists, and runs rely on it. Raise EDITION, or give --out")
    given.out.mkdir(parents=True, exist_ok=True)
    for name, path in paths.items():
        encoder, passes, strength = ENCODERS[name]
        folder, taught = locate_encoder(encoder), surveys.read(surveys.TAUGHT)
        taught = [s for s in taught if s.language == "en" or name == "multilingual"]
        student = teach(folder, taught, passes, strength, given.device, report)
        student.adapter(fingerprint(folder)).save(path)
        print(f"wrote {path}")


if __name__ == "__main__":
    main()
