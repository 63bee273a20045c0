import json
import shutil
import signal
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from comity.cli.commands.loadtest import loadtest as command
from comity.cli.running import add_commands
from comity.errors import BadInput, Unavailable
from tests.loadtest.stand_ins import grpc_stand_in, http_stand_in
from tests.servers import free_port, wait_until

BOTH_PROTOCOLS = pytest.mark.parametrize("serving", [http_stand_in, grpc_stand_in])


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    path = tmp_path_factory.mktemp("loadtest") / "texts.csv"
    path.write_text('id;Comment\n1;"Tidy; thanks"\n2;\n3;Größe stimmt\n', encoding="cp1252")
    return path


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    folder = tmp_path_factory.mktemp("tls")
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(f"{request} {names}".split(), cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem", folder / "key.pem"


@pytest.fixture
def loadtest(texts):
    app = add_commands(typer.Typer(), command)

    def invoke(url, *flags, env=None):
        arguments = ["--url", url, "--warm-up", 0, "--duration", 0.3, "--input", texts]
        arguments += ["--timeout", 120, *flags]
        return CliRunner().invoke(app, list(map(str, arguments)), env=env, catch_exceptions=False)

    return invoke


def stages(result):
    return json.loads(result.stdout)["stages"]


@pytest.mark.parametrize("protocol", ["http", "grpc"])
def test_every_route_of_a_real_service_answers(loadtest, service, protocol):
    url = service.url if protocol == "http" else f"grpc://{service.grpc_address}"
    flags = ["--route", "all", "--rate", 1, "--duration", 0.1, "--max-error-rate", 0]
    result = loadtest(url, *flags, "--json", "-")

    routes = ["analyze", "tone", "incivility", "toxicity", "bots", "threads"]
    routes += ["moderations", "perspective"] if protocol == "http" else []
    assert [(s["route"], s["requests"], s["errors"]) for s in stages(result)] == [
        (route, 1, {}) for route in routes
    ]
    assert result.exit_code == 0


@BOTH_PROTOCOLS
def test_concurrency_is_exactly_what_was_asked(loadtest, serving):
    with serving(hold_for=24, delay_s=1) as server:
        result = loadtest(server.url, "--concurrency", 24, "--duration", 1.5, "--json", "-")

    [stage] = stages(result)
    assert server.most_at_once == 24
    assert stage["requests"] == len(server.bodies) - 1
    assert stage["latency_ms"]["p50"] >= 1000


@BOTH_PROTOCOLS
def test_slow_answers_do_not_slow_a_fixed_rate_over_tls(loadtest, serving, certificate):
    flags = ["--rate", 100, "--ca-file", certificate[0], "--json", "-"]
    with serving(certificate, hold_for=30, statuses=(200, 200, 429)) as server:
        result = loadtest(server.url, *flags, env={"COMITY_API_KEY": "s3cret"})

    [stage] = stages(result)
    assert stage["requests"] == len(server.bodies) - 1 == 30
    assert server.most_at_once == 30
    assert stage["errors"] == {"429" if serving is http_stand_in else "RESOURCE_EXHAUSTED": 10}
    assert server.keys == {"Bearer s3cret"}
    assert "s3cret" not in result.output


@BOTH_PROTOCOLS
def test_an_unknown_certificate_is_refused(loadtest, serving, certificate):
    with serving(certificate) as server, pytest.raises(Unavailable, match="give --ca-file"):
        loadtest(server.url)
    assert not server.bodies


def test_a_missed_objective_fails_and_still_writes_every_report(loadtest, tmp_path):
    report, plot = tmp_path / "report.json", tmp_path / "plot.png"
    flags = ["--batch", 2, "--concurrency", 1, "--concurrency", 2, "--max-p99-ms", 5]
    with http_stand_in(delay_s=0.02) as server:
        result = loadtest(server.url, *flags, "--json", report, "--plot", plot)

    assert result.exit_code == 1
    assert "1 caller" in result.stdout and "2 callers" in result.stdout
    assert "missed: analyze, 2 callers: p99 is" in result.stderr
    assert json.loads(report.read_text())["passed"] is False
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert sorted(json.loads(server.bodies[-1])["texts"]) == ["Größe stimmt", "Tidy; thanks"]


def test_unanswered_requests_time_out_and_fail_the_test(loadtest):
    with http_stand_in(delay_s=30) as server:
        result = loadtest(server.url, "--concurrency", 2, "--timeout", 2, "--json", "-")

    [stage] = stages(result)
    assert (stage["errors"], stage["missed"]) == ({"timeout": 2}, ["no request succeeded"])
    assert result.exit_code == 1


@pytest.mark.parametrize(
    ("status", "content", "message"),
    [
        (401, b"", "needs a key"),
        (413, b'{"error": {"message": "too \\u001b[2Jlong"}}', r"413: too \[2Jlong"),
        (307, b"", "307"),
        (200, b"<html>", "does not answer in JSON"),
        (200, b'{"status": "up"}', "does not answer in JSON"),
    ],
)
def test_a_refused_trial_applies_no_load(loadtest, status, content, message):
    with http_stand_in(statuses=(status,), contents=(content,)) as server:
        with pytest.raises(BadInput, match=message):
            loadtest(server.url)
        assert len(server.bodies) == 1


def test_a_200_that_is_not_comitys_json_is_an_error(loadtest):
    with http_stand_in(contents=(b'{"results": []}', b"<html>Sign in</html>")) as server:
        result = loadtest(server.url, "--rate", 100, "--max-error-rate", 0, "--json", "-")

    assert stages(result)[0]["errors"] == {"invalid_response": 15}
    assert result.exit_code == 1


def test_a_closed_port_is_named(loadtest):
    url = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(Unavailable, match=f"no answer from {url}"):
        loadtest(url)


@pytest.mark.parametrize(
    ("url", "flags", "message"),
    [
        ("127.0.0.1:{port}", [], "must look like"),
        ("http://127.0.0.1:port", [], "must look like"),
        ("http://127.0.0.1:{port}/v1/analyze", [], "--route"),
        ("http://me:key@127.0.0.1:{port}", [], "no credentials"),
        ("http://127.0.0.1:{port}", ["--route", "sentiment"], "unknown route 'sentiment'"),
        ("grpc://127.0.0.1:{port}", ["--route", "perspective"], "not served over gRPC"),
        ("http://127.0.0.1:{port}", ["--route", "perspective", "--batch", 2], "one text"),
        ("http://127.0.0.1:{port}", ["--rate", 1, "--concurrency", 1], "not both"),
        ("http://127.0.0.1:{port}", ["--plot", "plot.txt"], "must end in"),
        ("http://127.0.0.1:{port}", ["--json", "no/such/report.json"], "does not exist"),
        ("http://127.0.0.1:{port}", ["--api-key", "a\nb"], "one line"),
        ("https://127.0.0.1:{port}", ["--ca-file", __file__], "PEM"),
    ],
)
def test_bad_flags_are_refused_before_any_request(loadtest, url, flags, message):
    with http_stand_in() as server, pytest.raises(BadInput, match=message):
        loadtest(url.format(port=server.port), *flags)
    assert not server.bodies


def test_a_report_never_replaces_the_input(loadtest, texts):
    with pytest.raises(BadInput, match="is the input"):
        loadtest(f"http://127.0.0.1:{free_port()}", "--json", texts)


@BOTH_PROTOCOLS
def test_ctrl_c_reports_what_was_measured(serving):
    with serving() as server:
        command = [sys.executable, "-m", "comity", "loadtest", "--url", server.url, "--json", "-"]
        command += ["--rate", "50", "--warm-up", "0", "--duration", "120"]
        with subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            # A test run in the background inherits an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            try:
                wait_until(lambda: len(server.bodies) > 50)
            finally:
                process.send_signal(signal.SIGINT)
            report = json.load(process.stdout)

    assert process.returncode == 130
    assert (report["interrupted"], report["passed"]) == (True, False)
    assert 0 < report["stages"][0]["requests"] < len(server.bodies)
