"""One HTML file that shows a run's findings offline, to someone without Pith."""

from base64 import b64encode
from datetime import date
from hashlib import sha256
from pathlib import Path
from typing import IO

import numpy as np

from pith import __version__
from pith.engine.models.registry import MODELS
from pith.services import scores
from pith.services.figures import by_group, over_time
from pith.services.figures.shapes import Chart, to_csv
from pith.services.report import contents
from pith.services.views import View

_FOLDER = Path(__file__).parent


def write(sink: IO[bytes], view: View) -> None:
    import jinja2  # these are slow to import, and the other exports need none of them
    from plotly.io.json import to_json_plotly
    from plotly.offline import get_plotlyjs

    def figure(chart: Chart) -> str:
        """As JSON in which no "<" is left to end its script element."""
        return str(to_json_plotly(chart.figure)).replace("<", "\\u003c")

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"figure": figure, "csv_address": _csv_address, "n": "{:,}".format}
    scripts = [get_plotlyjs(), (_FOLDER / "report.js").read_text(encoding="utf-8")]
    trend, info = contents.trend(view), view.record.info
    page = environment.get_template("report.html").render(
        policy=_policy(scripts),
        scripts=scripts,
        view=view,
        question=view.dataset.columns[view.text_column].label,
        unplaced=view.coding.base - np.count_nonzero(np.diff(view.coding.members.indptr)),
        shares=by_group.shares(view.coding, view.coding.ranking),
        trend=trend,
        nothing_found=over_time.nothing_found,
        groups=contents.groups(view),
        means=contents.means(view),
        cards=contents.cards(view, trend),
        keys={"topic": over_time.TOPIC_KEY, "verdicts": over_time.VERDICTS_KEY},
        model=MODELS[info.model].title,
        info=info,
        encoder=Path(info.encoder).name,  # never a folder of this machine
        scores=scores.measured(info),
        version=__version__,
        today=date.today(),
    )
    sink.write(page.encode())


def _policy(scripts: list[str]) -> str:
    """Only these very scripts may run, and nothing may be fetched. Plotly sets styles inline."""
    hashes = (b64encode(sha256(script.encode()).digest()).decode() for script in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in hashes)
    return (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )


def _csv_address(chart: Chart) -> str:
    return f"data:text/csv;base64,{b64encode(to_csv(chart.data())).decode()}"
