import functools
import http.server
import threading
import urllib.parse

import pytest

import fastlp
from fastlp import datasets

DOWNLOADS = [name for name in datasets.names() if "url" in datasets._catalogue()[name]]


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Point every address at a server on loopback, and return the list of its requests."""
    monkeypatch.setenv("FASTLP_DATA_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    requests, servers = [], []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            requests.append(self.path)

    def serve(folder):
        servers.append(http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder)))
        threading.Thread(target=servers[-1].serve_forever, args=[0.01]).start()
        for entry in (datasets._catalogue()[name] for name in DOWNLOADS):
            url = f"http://127.0.0.1:{servers[-1].server_port}/{urllib.parse.quote(entry['file'])}"
            monkeypatch.setitem(entry, "url", url)
        return requests

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize("name", DOWNLOADS)
def test_downloads_once_and_equals_the_papers_network(name, serve, data, network):
    requests = serve(data / "originals")
    assert datasets.load(name).edges.tolist() == network(name).edges.tolist()
    assert datasets.load(name.upper()).nodes.tolist() == network(name).nodes.tolist()
    assert len(requests) == 1


def test_catalogue_is_complete(data):
    listed = [line.split("\t") for line in (data / "networks.tsv").read_text().splitlines()[1:]]
    ours = {name: (datasets.credit(name), datasets._catalogue()[name]["url"]) for name in DOWNLOADS}
    assert ours == {row[0]: (row[3], row[7]) for row in listed if row[7]}


def test_nothing_is_fetched_unless_named(serve, tmp_path):
    requests = serve(tmp_path)
    fastlp.predict(datasets.load("karate"), "ra"), datasets.names(), datasets.credit("jazz")
    assert requests == []


def test_a_failed_download_says_which_file_goes_where(serve, tmp_path):
    serve(tmp_path)
    with pytest.raises(OSError, match=r"Get http.*arenas-jazz.txt and save it as .*cache.arenas-jazz.txt"):
        datasets.load("jazz")


def test_a_changed_file_is_refused(serve, tmp_path):
    (tmp_path / "arenas-jazz.txt").write_text("1 2\n")
    serve(tmp_path)
    with pytest.raises(ValueError, match="SHA256"):
        datasets.load("jazz")
