import json
import logging
import os

import pytest

from comity.errors import BadInput
from comity.hosting import preflight
from comity.serving import logs
from comity.serving.cores import usable_cores
from comity.serving.keys import KeyRing
from comity.serving.settings import Settings, load_settings
from tests.service import declared  # noqa: F401  It loads every class of settings.


@pytest.fixture
def load(monkeypatch):
    def load(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"COMITY_{name}", value)
        return load_settings()

    return load


def test_settings_are_read_as_people_write_them(load):
    settings = load(
        API_KEYS=" one, k7Qz9x,\n",
        THRESHOLDS="toxicity = 0.7, tone=.4",
        DEVICE="CPU",
        TONE_URL="http://tone:3000/",
        BOTS_URL="",
        MODELS="relative",
        GATEWAY_PORT="tcp://10.0.0.1:3000",
    )
    assert [key.get_secret_value() for key in settings.api_keys] == ["one", "k7Qz9x"]
    assert "k7Qz9x" not in repr(settings)
    assert settings.thresholds == {"toxicity": 0.7, "tone": 0.4}
    assert (settings.device, settings.models.is_absolute()) == ("cpu", True)
    assert (settings.runner_url("tone"), settings.runner_url("bots")) == ("http://tone:3000", None)
    assert load(THRESHOLDS='{"tone": 0.2}').thresholds == {"tone": 0.2}


def test_keys_keep_every_character_and_are_named_in_order(load):
    keys = ["a=b", "name:key", '{"a": "b c"}']
    settings = load(API_KEYS=",".join(keys), RATE_LIMITS="key-2 = 0.5")
    assert list(map(KeyRing(settings.api_keys).check, keys)) == ["key-1", "key-2", "key-3"]
    assert settings.rate_limits == {"key-2": 0.5}
    settings = load(API_KEY_NAMES="ci, web,ci", RATE_LIMITS="ci=20")
    ring = KeyRing(settings.api_keys, settings.api_key_names)
    assert list(map(ring.find, [*keys, "b", "key", ""])) == ["ci", "web", "ci", None, None, None]
    assert load(API_KEYS="", RUNNER="tone").runner == "tone"


def test_empty_keys_open_a_service_only_on_loopback(load, monkeypatch):
    settings = load(API_KEYS="", GRPC_PORT="0")
    preflight.check_listening(settings)
    monkeypatch.setattr(preflight, "is_public_host", lambda _: True)
    with pytest.raises(BadInput, match="COMITY_API_KEYS is empty"):
        preflight.check_listening(settings)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PORT", "70000"),
        ("GRPC_PORT", "3000"),
        ("DEVICE", "gpu"),
        ("THREADS", "0"),
        ("TIMEOUT_S", "nan"),
        ("THRESHOLDS", "toxic=0.5"),
        ("THRESHOLDS", "toxicity=70"),
        ("THRESHOLDS", "{oops"),
        ("API_KEYS", " , "),
        ("API_KEYS", "sécret"),
        ("API_KEY_NAMES", "sécret"),
        ("API_KEY_NAMES", "webhooks"),
        ("API_KEY_NAMES", "one-too-many"),
        ("RATE_LIMITS", "20"),
        ("RATE_LIMITS", "key-1=0"),
        ("RATE_LIMITS", "nobody=20"),
        ("TONE_URL", "tone:3000"),
        ("TLS_CERT", "/no/such/file"),
        ("TLS_KEY", __file__),
    ],
)
def test_a_bad_setting_is_named(load, name, value):
    with pytest.raises(BadInput, match=f"COMITY_{name}") as raised:
        load(**{name: value})
    assert "sécret" not in raised.value.message


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("API_KEY", "API_KEYS"),
        ("DATABASE_URL", "DATABASE"),
        ("MODELS_DIR", "MODELS"),
        ("MODERATOR_KEY", "MODERATOR_KEYS"),
        ("GITHUB_WEBHOOK_SECRETS", "GITHUB_WEBHOOK_SECRET"),
        ("TRESHOLDS", "THRESHOLDS"),
        ("TLS_CERT_FILE", "TLS_CERT"),
    ],
)
def test_a_misnamed_variable_stops_start_up_unless_the_right_one_is_set(monkeypatch, given, meant):
    settings = Settings()
    monkeypatch.setenv(f"COMITY_{given}", "s3cret")
    with pytest.raises(BadInput, match=f"COMITY_{given} .* COMITY_{meant}$"):
        preflight.check_names(settings)
    monkeypatch.setenv(f"COMITY_{meant}", "s3cret")
    preflight.check_names(settings)


def test_variables_of_kubernetes_and_of_clients_stop_nothing(load, caplog):
    links = ["TONE_PORT", "INCIVILITY_PORT", "GATEWAY_SERVICE_HOST", "BOTS_PORT_3000_TCP_ADDR"]
    names = [*links, "URL", "CA_FILE", "API_KEY", "COLOUR"]
    preflight.check_names(load(NO_AUTH="true", **dict.fromkeys(names, "x")))
    assert [name for name in names if f"COMITY_{name} " in caplog.text] == ["COLOUR"]


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 16),
        ({"cpu.max": "max 100000"}, 16),
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu.max": "6400000 100000"}, 16),
        ({"pods/cpu.max": "300000 100000", "pods/mine/cpu.max": "max 100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16),
    ],
)
def test_a_cpu_quota_limits_the_cores(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    paths = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {**paths, "proc/self/cgroup": "0::/pods/mine\n"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == cores


def test_an_unexpected_failure_is_logged_without_the_text_that_it_quotes(caplog):
    comment = "a private " + "remark"
    try:
        int(comment)
    except ValueError as error:
        with caplog.at_level(logging.ERROR, "comity"):
            told = logs.for_caller(error)
    line = logs._JsonLines().format(caplog.records[0])
    assert "ValueError" in json.loads(line)["exception"]
    assert "int(comment)" in line
    assert comment not in line + told.message
