# `bentoml build`, or `bentoml build --arg device=cuda`; then `bentoml containerize`.
service: "service:Comity"
name: comity
description: Tone, incivility, toxicity and bot detection for developer platforms.
include:
  - /service.py
  - /runners/
  - /comity/
  - /models/
  - /constraints.txt
docker:
  base_image: python:3.11-slim
envs:
  - name: BENTOML_DO_NOT_TRACK
    value: "true"
  - name: ORT_DISABLE_TELEMETRY
    value: "1"
  - name: COMITY_HOST
    value: "0.0.0.0"
  # One process takes a third of the memory of five. "true" gives each runner its own.
  - name: COMITY_PROCESSES
    value: "false"
  # The image gets the versions that the tests ran with.
  - name: UV_CONSTRAINT
    value: /home/bentoml/bento/src/constraints.txt
  - name: UV_NO_CACHE
    value: "1"
python:
  lock_packages: false
  # The dependencies of pyproject.toml. A test fails on any difference.
  packages:
    - aiohttp<4
    - alembic<2
    - apprise>=2,<3
    - beautifulsoup4
    - bentoml>=1.4.40,<1.5
    - cachetools
    - chardet>=7.7,<8
    - emoji>=2.16,<3
    - fastapi<1
    - grpcio>=1.86
    - grpcio-health-checking
    - grpcio-reflection
    - httptools
    - httpx<1
    - ijson
    - jinja2
    - markdownify>=1.2
    - numpy<3
    - "onnxruntime-gpu>=1.32,<2; (sys_platform == 'linux' and platform_machine == 'x86_64') or (sys_platform == 'win32' and platform_machine == 'AMD64')"
    - "onnxruntime>=1.32,<2; (sys_platform != 'linux' or platform_machine != 'x86_64') and (sys_platform != 'win32' or platform_machine != 'AMD64')"
    - openpyxl
    - opentelemetry-api
    - opentelemetry-exporter-otlp-proto-http
    - opentelemetry-sdk
    - platformdirs
    - prometheus-client
    - protobuf>=7.35.1
    - psycopg[binary]>=3.2,<4
    - py3langid
    - pydantic>=2.12,<3
    - pydantic-settings
    - pyjwt[crypto]<3
    - pyromark<1
    - python-dateutil
    - python-dotenv
    - rich
    - sentencex>=1,<2
    - sqlalchemy>=2.1,<3
    - standardwebhooks>=1.4.2,<2
    - starlette<2
    - tokenizers>=0.23,<1
    - typer<1
    - typing-extensions
    - uvicorn>=0.58,<1
    - "uvloop; sys_platform != 'win32'"
    - webencodings
    - wordfreq>=3.1,<4
