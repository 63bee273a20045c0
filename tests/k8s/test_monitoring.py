"""A real Prometheus scrapes the running pods, and is asked what the rules and dashboard ask."""

import re
from contextlib import suppress

import httpx
import pytest
import yaml

from tests.k8s.manifests import (
    K8S,
    MONITORING,
    SERVERS,
    dashboard,
    dashboard_targets,
    rules,
    selects,
)
from tests.k8s.programs import daemon
from tests.servers import PATIENCE_S, free_port, wait_until

_GROUPING = r"\b(?:by|without|on|ignoring)\s*\(([^)]*)\)"
_OPERATORS = {"and", "or", "unless", "offset", "bool"}


def selectors(query):
    """Each metric that a query names, with its label matchers."""
    bare = re.sub(rf"{_GROUPING}|\[.*?\]", " ", query)
    found = re.findall(r"(?<![\w:.])([a-z_][\w:]*+)(?!\s*\()(\{.*?\})?", bare, re.IGNORECASE)
    return {name + matchers for name, matchers in found if name not in _OPERATORS}


def as_grafana_sends(query):
    return query.replace("$namespace", "comity").replace("$__rate_interval", "5m")


def discovered(pod):
    """The targets that Kubernetes service discovery would offer: one for each port."""
    labels = {
        f"pod_label_{name}": value for name, value in pod.template["metadata"]["labels"].items()
    }
    for port_name, port in pod.ports.items():
        own = {"namespace": "comity", "pod_name": pod.name, "pod_container_port_name": port_name}
        meta = {re.sub(r"\W", "_", f"__meta_kubernetes_{k}"): v for k, v in (labels | own).items()}
        yield {"targets": [f"127.0.0.1:{port}"], "labels": meta}


@pytest.fixture(scope="module")
def query(topology, tmp_path_factory):
    """A function from PromQL to the labels of the series that it gives."""
    folder, address = tmp_path_factory.mktemp("prometheus"), f"127.0.0.1:{free_port()}"
    pods = topology.running(*SERVERS)
    config = yaml.safe_load((MONITORING / "scrape-config.yaml").read_text())
    (job,) = config["scrape_configs"]
    # Debian's build has no Kubernetes discovery, and the pods are in no cluster.
    assert job.pop("kubernetes_sd_configs") == [
        {"role": "pod", "namespaces": {"names": ["comity"]}}
    ]
    job["static_configs"] = [target for pod in pods for target in discovered(pod)]
    job["scrape_interval"] = "2s"
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))

    def query(expression):
        url = f"http://{address}/api/v1/query"
        answer = topology.http.post(url, data={"query": expression}, timeout=PATIENCE_S)
        assert answer.status_code != 400, answer.text
        return [series["metric"] for series in answer.raise_for_status().json()["data"]["result"]]

    own = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    with daemon("prometheus", *own, f"--web.listen-address={address}", folder=folder) as check:

        def scraped_twice():
            check()
            with suppress(httpx.HTTPError):
                return len(query("sum_over_time(up[5m]) >= 2")) == len(pods)

        wait_until(scraped_twice)
        yield query


def test_selectors_are_found_wherever_they_stand():
    query = 'sum by (a) (rate(x_total{b=~"5.."}[5m] offset 1h)) / y:z > 0.5 or absent(w) and 1e3'
    assert selectors(query) == {'x_total{b=~"5.."}', "y:z", "w"}


def test_each_pod_is_scraped_once_with_or_without_the_operator(topology, query):
    pods = topology.running(*SERVERS)
    assert sorted(series["pod"] for series in query("up")) == sorted(pod.name for pod in pods)
    monitor = yaml.safe_load((MONITORING / "pod-monitor.yaml").read_text())["spec"]
    (endpoint,) = monitor["podMetricsEndpoints"]
    for pod in pods:
        assert selects(monitor["selector"], pod.template["metadata"]["labels"])
        assert topology.http.get(
            f"http://127.0.0.1:{pod.ports[endpoint['port']]}/metrics"
        ).is_success


def test_every_metric_in_a_rule_is_exported_with_the_labels_that_it_uses(query):
    recorded = {rule["record"] for rule in rules() if "record" in rule}
    for rule in rules():
        assert selectors(rule["expr"])
        grouped = set(re.findall(r"\w+", " ".join(re.findall(_GROUPING, rule["expr"]))))
        exported = {selector: query(selector) for selector in selectors(rule["expr"]) - recorded}
        assert all(exported.values()), rule
        assert all(grouped <= series.keys() for found in exported.values() for series in found), (
            rule
        )


def test_every_panel_has_data_and_a_legend(query):
    for target in dashboard_targets():
        expression = as_grafana_sends(target["expr"])
        assert [selector for selector in selectors(expression) if not query(selector)] == []
        found = query(expression)
        legend = set(re.findall(r"\{\{(\w+)\}\}", target["legendFormat"]))
        assert found and all(legend <= series.keys() for series in found), target


def test_the_dashboard_finds_the_namespace(query):
    (variable,) = (each for each in dashboard()["templating"]["list"] if each["type"] == "query")
    metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable["query"]).groups()
    assert {series[label] for series in query(metric)} == {"comity"}


def test_the_autoscalers_metric_is_exported_by_every_runner_pod(topology, query):
    adapter = yaml.safe_load((K8S / "components/queue-autoscaling/adapter-values.yaml").read_text())
    (rule,) = adapter["rules"]["custom"]
    parts = {
        "GroupBy": "pod",
        "Series": rule["seriesQuery"].partition("{")[0],
        "LabelMatchers": 'namespace="comity"',
    }
    expression = re.sub(r"<<\.(\w+)>>", lambda match: parts[match[1]], rule["metricsQuery"])
    runners = {pod.name for pod in topology.running(*SERVERS) if pod.component != "gateway"}
    for each in (rule["seriesQuery"], expression):
        assert {series["pod"] for series in query(each)} == runners
