"""Time a whole process, on Linux or macOS."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float  # the peak of resident memory
    stages: dict[str, float]

    @classmethod
    def median(cls, costs: list["Cost"]) -> "Cost":
        """Figure by figure."""
        return cls(
            median(cost.seconds for cost in costs),
            median(cost.cpu_seconds for cost in costs),
            median(cost.megabytes for cost in costs),
            {name: median(cost.stages[name] for cost in costs) for name in costs[0].stages},
        )

    def __str__(self) -> str:
        stages = {**self.stages, "other": self.seconds - sum(self.stages.values())}
        listed = ", ".join(f"{name} {seconds:.1f}" for name, seconds in stages.items())
        spent = f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} CPU s"
        return f"{spent}, {self.megabytes:,.0f} MB ({listed})"


def measure(command: list[str | Path], out: Path | None = None, **variables: str) -> Cost:
    """Run a command to its end. If it writes a run.json into `out`, that gives the stages."""
    began = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        environment = {**os.environ, **variables}
        process = subprocess.Popen(command, cwd=ROOT, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, status
        if status:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read().decode(errors='replace')}")
    stages = json.loads((out / "run.json").read_bytes())["seconds"] if out else {}
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, megabytes, stages)


def pith(*arguments: str | Path) -> list[str | Path]:
    return [sys.executable, "-m", "pith", *arguments]
