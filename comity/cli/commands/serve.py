"""`comity serve`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

_SERVICES = {
    None: "service:Comity",
    "tone": "runners.tone:Tone",
    "incivility": "runners.civility:Civility",
    "toxicity": "runners.toxicity:Toxicity",
    "bots": "runners.bots:Bots",
}


def serve(
    context: typer.Context,
    host: Annotated[
        str | None, Option(help="Address to listen on.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[
        int | None, Option(help="HTTP port; 0 picks a free one.", show_default="3000")
    ] = None,
    grpc_port: Annotated[int | None, Option(help="gRPC port.", show_default="50051")] = None,
    no_auth: Annotated[
        bool | None, Option("--no-auth", help="Without keys, score for anyone who can connect.")
    ] = None,
    models: Annotated[
        Path | None, Option(help="A folder or store tag of models that replace the bundled ones.")
    ] = None,
    multilingual: Annotated[
        bool | None, Option(help="Read other languages than English.", show_default="on")
    ] = None,
    device: Annotated[str | None, Option(help="auto, cpu or cuda.", show_default="auto")] = None,
    sensitivity: Annotated[
        str | None, Option(help="precise, balanced or sensitive.", show_default="balanced")
    ] = None,
    threads: Annotated[
        int | None, Option(help="Batches that run at once.", show_default="the usable cores")
    ] = None,
    processes: Annotated[
        bool | None, Option(help="Give each runner a supervised process of its own.")
    ] = None,
    runner: Annotated[
        str | None, Option(help="Serve only this runner: tone, incivility, toxicity or bots.")
    ] = None,
    database: Annotated[
        str | None, Option(help="A file or postgresql:// URL for webhooks and their flags.")
    ] = None,
    policy: Annotated[
        Path | None,
        Option(envvar="COMITY_POLICY", help="A file of rules by repository."),
    ] = None,
    child_socket: Annotated[str | None, Option(hidden=True)] = None,
    trial: Annotated[bool, Option(hidden=True)] = False,
) -> None:
    """Serve HTTP and gRPC until stopped. Every setting is also a COMITY_* variable."""
    from comity.hosting import foreground, preflight  # isort: skip  # First, to handle SIGTERM.
    import bentoml

    from comity.artifacts import bundled_models
    from comity.serving.settings import Settings, load_settings

    # The environment is how settings reach BentoML's services and child processes.
    _export({name: context.params[name] for name in context.params.keys() & Settings.model_fields})
    # A link is not followed here, because a mounted ConfigMap changes by replacing it.
    _export({"policy": policy and policy.absolute()})
    settings = load_settings()
    # They have another working directory, so paths are passed on in absolute form.
    _export(settings.model_dump(include={"models", "tls_cert", "tls_key", "database"}))
    # service.py and runners/ stand beside the bundled models, in a checkout and in a wheel.
    service = bentoml.load(_SERVICES[settings.runner], working_dir=str(bundled_models().parent))
    if child_socket:
        foreground.serve_as_child(service, settings, child_socket)
        return
    preflight.check(settings)
    if trial:
        foreground.start_and_stop(service, settings)
    else:
        foreground.serve(service, settings)


def _export(settings: Mapping[str, object]) -> None:
    os.environ.update({f"COMITY_{k.upper()}": str(v) for k, v in settings.items() if v is not None})
