"""Export's template and warnings, and the Waves tab."""

import io

from pptx import Presentation
from pptx.util import Pt

from pith.workspace.analysis import findings
from pith.workspace.coding import views
from pith.workspace.data import setups
from pith.workspace.home import database
from tests import templates
from tests.generated import THEMES, apply, write_survey
from tests.pages.driving import Tab


def test_a_template_is_remembered_until_it_is_removed(trained, tmp_path):
    def width():
        return Presentation(io.BytesIO(tab.download("Download slides"))).slide_width

    tab = Tab("export")
    for data in (b"no slides", templates.dark()):
        (tmp_path / "**ours**.potx").write_bytes(data)
        tab.upload("PowerPoint template", tmp_path / "**ours**.potx")
        assert ("no PowerPoint template" in tab.says()) == (data == b"no slides")
    database().caches.clear()  # as a restart does
    tab = Tab("export")
    assert "your template, **ours**.potx" in tab.says() and width() == Pt(720)
    tab.press("Remove the template")
    assert "**ours**" not in tab.says() and width() == Pt(960)


def test_export_warns_of_a_rewording_whose_figure_has_changed(trained):
    view = views.of_run(1)
    findings.reword(findings.of([view]).shown[0], "One in five")
    assert "One in five" not in Tab("export").says()
    setups.change(view.dataset_id, weight=view.dataset.find("rating"))
    assert "since you wrote “One in five”" in Tab("export").says()


def test_waves_are_compared_and_followed(trained, tmp_path):
    themes = {name: THEMES[name] for name in ("price", "app")}
    for name, chosen in (("spring", None), ("autumn", themes)):
        later = apply(
            1,
            write_survey(
                tmp_path / f"{name}.csv", 120, seed=len(name) + bool(chosen), themes=chosen
            ),
        )
    tab = Tab("results", run=1, coding=later.id)
    tab.open_tab("Waves")
    assert "autumn.csv" in tab.chosen("Later") and "▲ and ▼ mark" in tab.says()
    assert sorted(tab.traces("waves")[1]["x"])[-2:] == sorted(later.lines.shares)[-2:]
    assert {len(trace["y"]) for trace in tab.traces("topics-by-wave")} == {3}
    hover = tab.click("waves")
    assert any(hover.startswith(heading.split(" in ")[0]) for heading in tab.texts("pith-heading"))
