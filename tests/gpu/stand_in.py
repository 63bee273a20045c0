"""A GPU that is really ONNX Runtime's CPU provider running the CUDA graph, and fails when told."""

from pathlib import Path

import onnxruntime

from comity.inference import cuda

CUDA = "CUDAExecutionProvider"
T4 = cuda.Card("Tesla T4", "7.5", (13, 0))
ILLEGAL_ADDRESS = "CUDA failure 700: an illegal memory access was encountered"


class StandInGpu:
    """`before_run(shape)` may raise or block, and `alter(logits)` may change the results."""

    def __init__(self, patch=setattr):
        self.card = T4
        self.shapes = []
        self.before_run = lambda shape: None
        self.alter = lambda logits: logits
        patch(cuda, "find_card", lambda: self.card)
        patch(cuda, "load_libraries", list)
        patch(onnxruntime, "get_available_providers", lambda: [CUDA, "CPUExecutionProvider"])
        patch(onnxruntime, "InferenceSession", self._opening(onnxruntime.InferenceSession))

    def _opening(self, real):
        def open_session(graph, options, providers, **keywords):
            session = real(graph, options, providers=providers[-1:], **keywords)
            return _Session(self, session) if CUDA in providers else session

        return open_session


class _Session:
    def __init__(self, gpu, session):
        self._gpu, self._session = gpu, session

    def get_providers(self):
        return [CUDA]

    def io_binding(self):
        return _Binding()

    def run_with_iobinding(self, binding):
        shape = binding.inputs["ids"].shape
        self._gpu.shapes.append(shape)
        self._gpu.before_run(shape)
        logits, sums = self._session.run(binding.outputs, binding.inputs)
        binding.results = [self._gpu.alter(logits), sums]


class _Binding:
    def __init__(self):
        self.inputs, self.outputs, self.results = {}, [], []

    def bind_cpu_input(self, name, value):
        self.inputs[name] = value

    def bind_output(self, name):
        self.outputs.append(name)

    def copy_outputs_to_cpu(self):
        return self.results


def install_failing_on(trigger):
    """For a service: the first process to find the file `trigger` has a failed GPU for good."""
    failed = False

    def before_run(_):
        nonlocal failed
        if Path(trigger).exists():
            Path(trigger).unlink()
            failed = True
        if failed:
            raise RuntimeError(ILLEGAL_ADDRESS)

    StandInGpu().before_run = before_run
