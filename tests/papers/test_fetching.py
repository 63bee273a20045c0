import hashlib
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from comity.errors import BadInput, Unavailable
from comity_training import fetching
from comity_training.cli.commands.fetch import fetch
from tests.papers.tiny import invoke

CONTENT = {"a.csv": b"text,label\nfine,0\n", "deep/b.csv": b"text,label\nawful,1\n"}
FILES = [
    fetching.PinnedFile("set", "o/r", "c0", "MIT", path, hashlib.sha256(body).hexdigest())
    for path, body in CONTENT.items()
]
A, B = (f"/o/r/c0/{path}" for path in CONTENT)


class Handler(BaseHTTPRequestHandler):
    """Gives each path's answers in turn, and the last one from then on."""

    def do_GET(self):
        self.server.asked.append(self.path)
        answers = self.server.answers.get(self.path, [404])
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        self.send_response(answer if isinstance(answer, int) else 200)
        if answer == "cut off":
            self.send_header("Content-Length", "1000")
        self.end_headers()
        if isinstance(answer, bytes):
            with suppress(ConnectionError):
                self.wfile.write(answer)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(fetching, "_PAUSES_S", (0, 0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.url = f"http://127.0.0.1:{running.server_port}"
        running.answers = {f"/o/r/c0/{path}": [body] for path, body in CONTENT.items()}
        running.asked = []
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def held(data):
    files = (path for path in data.rglob("*") if path.is_file())
    return {path.relative_to(data / "set").as_posix(): path.read_bytes() for path in files}


def test_files_are_downloaded_once(server, tmp_path):
    assert fetching.fetch(FILES, tmp_path, server.url) == 2
    assert fetching.fetch(FILES, tmp_path, server.url) == 0
    assert held(tmp_path) == CONTENT
    assert server.asked == [A, B]


def test_passing_faults_are_tried_again(server, tmp_path):
    server.answers[A][:0] = [503, "cut off"]
    fetching.fetch(FILES, tmp_path, server.url)
    assert held(tmp_path) == CONTENT


@pytest.mark.parametrize(
    ("answer", "cause", "tries"),
    [
        (404, "answered 404", 1),
        (500, "answered 500", 3),
        (CONTENT["deep/b.csv"].upper(), "checksum", 1),
        (b"x" * 1_000_000, "checksum", 1),
    ],
    ids=["absent", "broken", "changed", "oversized"],
)
def test_a_bad_download_is_named_and_leaves_only_good_files(server, tmp_path, answer, cause, tries):
    server.answers[B] = [answer]
    with pytest.raises(Unavailable, match=f"set/deep/b.csv.*{cause}"):
        fetching.fetch(FILES, tmp_path, server.url)
    assert held(tmp_path) == {"a.csv": CONTENT["a.csv"]}
    assert server.asked.count(B) == tries


def test_an_edited_file_is_found_and_kept_when_it_is_replaced(server, tmp_path):
    (tmp_path / "set").mkdir()
    (tmp_path / "set/a.csv").write_bytes(b"my edits")
    with pytest.raises(BadInput, match=r"(?s)a.csv does not match.*b.csv is missing"):
        fetching.check(FILES, tmp_path)

    fetching.fetch(FILES, tmp_path, server.url)
    fetching.check(FILES, tmp_path)
    assert b"my edits" in held(tmp_path).values()


def test_bad_arguments_are_refused_before_any_request(server, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(BadInput, match="cannot use"):
        invoke(fetch, "--data", tmp_path / "file", "--mirror", server.url)
    with pytest.raises(BadInput, match="unknown data set 'toxic'; choose from ferreira"):
        invoke(fetch, "toxic", "--data", tmp_path, "--mirror", server.url)
    with pytest.raises(BadInput, match="must begin with http"):
        invoke(fetch, "--data", tmp_path, "--mirror", server.url.removeprefix("http://"))
    assert not server.asked


def test_the_pins_fetch_every_published_file(server, public_data, tmp_path):
    # The reference copy of atuc is only an excerpt of the published file.
    files = [file for file in fetching.pinned_files() if file.source != "atuc"]
    names = {file.source for file in files}
    for file in files:
        address = f"/{file.repository}/{file.commit}/{file.path}"
        server.answers[address] = [file.place(public_data(file.source)).read_bytes()]

    options = ("--data", tmp_path, "--mirror", server.url)
    assert "1 downloaded" in invoke(fetch, "toxicr", *options)
    assert f"{len(files) - 1} downloaded" in invoke(fetch, *names, *options)
    assert f"{len(files)} of {len(files)}" in invoke(fetch, *names, "--check", *options)
    assert sorted(server.asked) == sorted(set(server.answers) - {A, B})
