"""Rendering k8s/ with Kustomize, and reading the result."""

import json
import os
from functools import cache
from pathlib import Path

import yaml

from tests.k8s.programs import output_of

ROOT = Path(__file__).resolve().parents[2]
K8S = ROOT / "k8s"
MONITORING = K8S / "components" / "monitoring"
MANUAL = ROOT / "docs" / "kubernetes.md"
OVERLAYS = sorted(folder.name for folder in (K8S / "overlays").iterdir())
COMPONENTS = sorted(folder.name for folder in (K8S / "components").iterdir())
TEXT_RUNNERS = ("tone", "incivility", "toxicity")
RUNNERS = (*TEXT_RUNNERS, "bots")
SERVERS = ("gateway", *RUNNERS)


class Manifests(list):
    def of_kind(self, *kinds):
        return [item for item in self if item["kind"] in kinds]

    def named(self, kind, name):
        (found,) = (item for item in self.of_kind(kind) if item["metadata"]["name"] == name)
        return found

    def pod(self, component):
        """The pod template of a server's Deployment, or of the load-test Job."""
        kind = "Job" if component == "loadtest" else "Deployment"
        return self.named(kind, f"comity-{component}")["spec"]["template"]

    def container(self, component):
        (container,) = self.pod(component)["spec"]["containers"]
        return container

    def environment(self, component, secrets):
        """The variables that a kubelet would set. A missing Secret or key is a `KeyError`."""
        container = self.container(component)
        variables = {}
        for source in container.get("envFrom", []):
            if "secretRef" in source:
                variables |= secrets[source["secretRef"]["name"]]
            else:
                variables |= self.named("ConfigMap", source["configMapRef"]["name"])["data"]
        for variable in container.get("env", []):
            if "value" in variable:
                variables[variable["name"]] = variable["value"]
            else:
                reference = variable["valueFrom"]["secretKeyRef"]
                if reference["key"] in secrets.get(reference["name"], {}):
                    variables[variable["name"]] = secrets[reference["name"]][reference["key"]]
                elif not reference.get("optional"):
                    raise KeyError(reference["key"])
        return variables


@cache
def render(folder):
    """`folder` is absolute, or relative to k8s/."""
    return Manifests(yaml.safe_load_all(output_of("kustomize", "build", K8S / folder)))


def render_site(folder, overlay, components, **fields):
    """Render an operator's own kustomization, written to `folder`, on top of an overlay."""
    kustomization = {
        "resources": [os.path.relpath(K8S / "overlays" / overlay, folder)],
        "components": [os.path.relpath(K8S / "components" / name, folder) for name in components],
        **fields,
    }
    (folder / "kustomization.yaml").write_text(yaml.safe_dump(kustomization))
    return render(folder)


def with_settings(*literals):
    """The fields of a kustomization that changes every container's settings."""
    settings = {"name": "comity-settings", "behavior": "merge", "literals": list(literals)}
    return {"configMapGenerator": [settings]}


def selects(selector, labels):
    """Whether a label selector matches. Of its expressions, only `In` is understood."""
    expressions = selector.get("matchExpressions", [])
    assert all(expression["operator"] == "In" for expression in expressions)
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(expression["key"]) in expression["values"] for expression in expressions
    )


def rules_file():
    return yaml.safe_load((MONITORING / "alerts.yaml").read_text())["spec"]


def rules():
    return [rule for group in rules_file()["groups"] for rule in group["rules"]]


def dashboard():
    return json.loads((MONITORING / "dashboard.json").read_text())


def dashboard_targets():
    return [target for panel in dashboard()["panels"] for target in panel.get("targets", [])]
