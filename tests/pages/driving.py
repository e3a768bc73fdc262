"""Drive the app in this process, through Streamlit's AppTest.

AppTest knows neither `st.App` nor clicks on charts, tables and tabs. `Tab` adds these, and sends
what a browser would. All that these tests use of Streamlit's private API is here.
"""

import csv
import io
import json
import re
import runpy
from base64 import b64decode
from functools import cache
from itertools import count
from unittest import mock
from urllib.parse import parse_qsl

import lxml.html
import numpy as np
from starlette.requests import Request
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.proto.WidgetStates_pb2 import WidgetState, WidgetStates
from streamlit.testing.v1 import AppTest, app_test
from streamlit.testing.v1.local_script_runner import LocalScriptRunner
from streamlit.testing.v1.util import patch_config_options
from streamlit.util import calc_hash

from pith.server.downloads import ROUTE
from tests.conftest import ROOT

PATIENCE = 180  # seconds; a first run may have to download the encoder
OPTIONS = {"runner.magicEnabled": False, "runner.postScriptGC": False}
PROSE = {"title", "header", "subheader", "markdown", "caption", "toast"}
PROSE |= {"info", "success", "warning", "error"}
_numbers = count(1)


@cache
def _app():
    with mock.patch("streamlit.App"):  # which would fix Streamlit's settings for this process
        return runpy.run_path(ROOT / "app.py")


class _Runner(LocalScriptRunner):
    """Enters app.py as `st.App` does."""

    def __init__(self, *arguments, **named):
        super().__init__(*arguments, **named)
        self._script_entrypoint, self._on_script_error = _app()["main"], _app()["explain"]

    def script_stopped(self):
        self._script_thread.join(1)  # rather than be asked every millisecond
        return super().script_stopped()


def plain(markdown):
    """As it reads, without escapes and bold type."""
    return re.sub(r"\\(.)|\*\*", lambda found: found[1] or "", markdown)


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


class Tab(AppTest):
    """A browser's tab, opened at a page with some parameters. Any fault of a page fails."""

    def __init__(self, page, **parameters):
        super().__init__(ROOT / "app.py", default_timeout=PATIENCE)
        self._bidi_component_manager = BidiComponentManager()  # or it searches every package
        self._held = {}  # states of what AppTest takes for no widget, by id
        self._typed = {}  # states that go with the next click
        self._timers, self._steps = [], {}
        self.open(page, **parameters)

    def _run(self, widget_state=None, timeout=None, fragment_id=""):
        states = {state.id: state for state in widget_state.widgets} if widget_state else {}
        sent = WidgetStates(widgets=(states | self._held | self._typed).values())
        self._typed = {}
        with (
            mock.patch.object(app_test, "LocalScriptRunner", _Runner),
            patch_config_options(OPTIONS),
        ):
            super()._run(sent, timeout, fragment_id)
        assert not self.exception, "\n".join(
            [self.exception[0].message, *self.exception[0].stack_trace]
        )
        on_show = set(map(_id, self))
        self._held = {key: state for key, state in self._held.items() if key in on_show}
        timers = [message.auto_rerun.fragment_id for message in self._last_run_msgs]
        timers = dict.fromkeys([*self._timers, *timers])
        self._timers = list(filter(self._fragment_storage.contains, timers))
        return self

    def send(self, node, *, hold=False, wait=False, **value):
        """Give a widget a state. With `wait` it goes with the next click; with `hold`, with every
        rerun for as long as the widget is there.
        """
        assert not getattr(node.proto, "disabled", False)
        (self._held if hold else self._typed)[_id(node)] = WidgetState(id=_id(node), **value)
        if not wait:
            self._run(self._tree.get_widget_states(), fragment_id=self._fragment_of(node))

    def _fragment_of(self, node):
        for message in self._last_run_msgs:
            element = message.delta.new_element
            kind = element.WhichOneof("type")
            if kind and getattr(getattr(element, kind), "id", None) == _id(node):
                return message.delta.fragment_id
        return ""

    # Moving

    def open(self, page, **parameters):
        self._arrive(calc_hash(page), {name: str(value) for name, value in parameters.items()})

    def follow(self, label):
        link = self.find(label, "page_link")
        self._arrive(link.page_script_hash, dict(parse_qsl(link.query_string)))

    def _arrive(self, page_hash, parameters):
        self._page_hash, self.query_params = page_hash, parameters
        self.run()

    def wait(self):
        """Let each timer of the page go off once."""
        for timer in self._timers:
            if self._fragment_storage.contains(timer):
                self._run(self._tree.get_widget_states(), fragment_id=timer)

    # Reading

    @property
    def dialog(self):
        return next(iter(self.get("dialog")), None)

    @property
    def listed_pages(self):
        return [
            page.page_name for sent in self._last_run_msgs for page in sent.navigation.app_pages
        ]

    def find(self, label, *kinds):
        """The first whose label has these words; one that has no others comes before it."""
        nodes = [node for node in self.dialog or self if node.type in kinds]
        found = [node for node in nodes if label in plain(node.label)]
        assert found, f"no {label!r} among {[node.label for node in nodes]}"
        return min(found, key=lambda node: plain(node.label) != label)

    def says(self, part=None):
        """The words on the page, or on a part of it."""
        said = []
        for node in part or self:
            if node.type in PROSE:
                said.append(plain(node.value))
            elif node.type == "text":
                said.append(node.value)
            elif node.type == "html":
                said.append(_markup(node).text_content())
            else:
                said.append(plain(getattr(node, "label", "")))
        return "\n".join(filter(None, said))

    def elements(self, css_class, part=None):
        """Those of Pith's own HTML that have this class."""
        return [
            found for node in (part or self).html for found in _markup(node).find_class(css_class)
        ]

    def texts(self, css_class, part=None):
        return [element.text_content() for element in self.elements(css_class, part)]

    @property
    def heading(self):
        """The last, which is that of the texts behind a click."""
        return self.texts("pith-heading")[-1]

    def chosen(self, label):
        box = self.find(label, "selectbox")
        return None if box.index is None else box.options[box.index]

    def typed(self, label):
        return self.find(label, "text_input", "text_area").value

    def _chart(self, name):
        return next(chart for chart in self.get("plotly_chart") if chart.key.startswith(name))

    def figure(self, name):
        return json.loads(self._chart(name).proto.spec, object_hook=_unpacked)

    def traces(self, name):
        return self.figure(name)["data"]

    def _component(self, key):
        """The first whose key starts so."""
        return next(node for node in self.get("bidi_component") if f"-{key}" in _id(node))

    def component(self, key):
        """What the page has handed to one."""
        return json.loads(self._component(key).proto.json)

    # Acting

    def press(self, label):
        self.send(self.find(label, "button"), trigger_value=True)

    def fill(self, label, text):
        """Type, without Enter."""
        self.send(self.find(label, "text_input", "text_area"), wait=True, string_value=text)

    def enter(self, label, text):
        self.send(self.find(label, "text_input", "text_area"), string_value=text)

    def enter_number(self, label, number):
        self.send(self.find(label, "number_input"), double_value=number)

    def toggle(self, label):
        box = self.find(label, "checkbox", "toggle")
        self.send(box, bool_value=not box.value)

    def select(self, label, option):
        """Choose the option that has these words. Where several can be chosen, it is added."""
        box = self.find(label, "selectbox", "multiselect", "radio", "button_group")
        found = [offered for offered in box.options if option in offered]
        assert found, f"no {option!r} among {box.options}"
        option = option if option in found else found[0]
        if box.type in ("selectbox", "radio"):
            self.send(box, wait=bool(box.form_id), string_value=option)
        else:
            before = box.values if box.type == "multiselect" else []
            self.send(box, string_array_value={"data": [*before, option]})

    def unselect(self, label, option):
        box = self.find(label, "multiselect")
        kept = [chosen for chosen in box.values if option not in chosen]
        self.send(box, string_array_value={"data": kept})

    def open_tab(self, label):
        (tabs,) = [t for t in self.get("tab_container") if label in [tab.label for tab in t.tabs]]
        self.send(tabs, hold=True, string_value=label)

    def expand(self, label):
        (box,) = [box for box in self.expander if label in box.label]
        self.send(box, hold=True, bool_value=True)

    def upload(self, label, path):
        uploader = self.find(label, "file_uploader")
        uploader.set_value((path.name, path.read_bytes(), "application/octet-stream")).run()

    def click(self, name, point=0):
        """On a point of a chart's first trace. Returns what its hover says."""
        chart, hovers = self._chart(name), self.traces(name)[0]["hovertext"]
        assert chart.proto.selection_mode, "this chart takes no clicks"
        point = range(len(hovers))[point]
        selection = {"points": [{"curve_number": 0, "point_index": point}]}
        self.send(chart, hold=True, string_value=json.dumps({"selection": selection}))
        return lxml.html.fromstring(hovers[point].replace("<br>", " ")).text_content()

    def step(self, key, *, wait=False, **step):
        """As a component sends one, with those that have not been acknowledged."""
        node, done = self._component(key), self.component(key)["acknowledged"]
        steps = [earlier for earlier in self._steps.get(_id(node), ()) if earlier["number"] > done]
        steps = self._steps[_id(node)] = [*steps, {**step, "number": next(_numbers)}]
        self.send(node, hold=True, wait=wait, json_value=json.dumps({"steps": steps}))

    def download(self, label=None, key=None):
        """Press a button, and ask Pith's route for the file that the page then names."""
        button = self.button(key) if key else self.find(label, "button")
        self.send(button, trigger_value=True)
        scripts = "".join(node.value for node in self.html)
        (address,) = set(re.findall(r"download/[0-9a-f]{32}", scripts))
        scope = {"type": "http", "method": "GET", "path": f"/{address}"}
        response = ROUTE.endpoint(Request(scope | ROUTE.matches(scope)[1]))
        assert response.status_code == 200, response.body
        return response.body

    def data_of(self, chart):
        return rows_of(self.download(key=f"data-{chart}"))


def _id(node):
    proto = getattr(node, "proto", None)
    return getattr(proto.tab_container if node.type == "tab_container" else proto, "id", None)


def _unpacked(part):
    """Plotly packs an array into bytes."""
    return np.frombuffer(b64decode(part["bdata"]), part["dtype"]) if "bdata" in part else part


def _markup(node):
    markup = lxml.html.fragment_fromstring(node.value, create_parent=True)
    for unseen in markup.xpath("//script | //style"):
        unseen.drop_tree()
    return markup


def expect_texts(tab, title, many):
    """Those behind a click are on show. `many` may be a pattern."""
    (heading,) = [heading for heading in tab.texts("pith-heading") if title in heading]
    assert re.search(f" · {many} answers?$", heading), heading
