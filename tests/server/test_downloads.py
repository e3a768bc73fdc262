"""The route that hands files over, given requests as an ASGI server would."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.requests import Request
from starlette.routing import Match

from pith.engine.errors import InputError
from pith.server.downloads import NOT_MADE, ROUTE, Download
from pith.workspace.data import datasets
from tests.probing import until


def fetch(address, base="/"):
    scope = {"type": "http", "method": "GET", "path": base + address}
    match, found = ROUTE.matches(scope)
    assert match == Match.FULL
    return ROUTE.endpoint(Request(scope | found))


@pytest.mark.parametrize("base", ["/", "/tools/pith/"])
def test_a_file_comes_under_its_name_and_stays_in_no_cache(base):
    download = Download('a/"é".csv', lambda: b"1,2")
    answer = fetch(download.address, base)
    assert (answer.body, answer.headers["cache-control"]) == (b"1,2", "no-store")
    assert answer.headers["content-disposition"].endswith("utf-8''a%2F%22%C3%A9%22.csv")


def test_a_request_waits_for_its_file_through_the_deletion_of_another(new_file):
    other, may_end = new_file(1), threading.Event()
    download = Download("slow.csv", lambda: may_end.wait() and b"whole")
    with ThreadPoolExecutor(1) as thread:
        answer = thread.submit(fetch, download.address)
        try:
            until(lambda: download.is_asked_for)
            datasets.delete(other.id)
        finally:
            may_end.set()
    assert answer.result().body == b"whole"


def test_a_file_goes_with_its_tab_or_with_a_deletion(new_file):
    dataset = new_file(1)
    held, dropped = (Download("texts.csv", lambda: b"texts") for _ in range(2))
    addresses = [held.address, dropped.address]
    assert [fetch(address).status_code for address in addresses] == [200, 200]
    del dropped
    until(lambda: fetch(addresses[1]).status_code == 404)
    assert fetch(held.address).status_code == 200
    datasets.delete(dataset.id)
    assert fetch(held.address).status_code == 404


@pytest.mark.parametrize(
    ("error", "said"), [(InputError("Too wide."), b"Too wide."), (MemoryError(), b"out of memory")]
)
def test_a_failure_is_put_in_words(error, said):
    def fail():
        raise error

    download = Download("codes.xlsx", fail)
    answer = fetch(download.address)
    assert (answer.status_code, said in answer.body) == (NOT_MADE, True)
