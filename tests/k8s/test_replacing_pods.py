"""Pods come and go under load, and no request is lost."""

from concurrent.futures import ThreadPoolExecutor

from tests.k8s.callers import Callers
from tests.k8s.manifests import RUNNERS
from tests.servers import wait_until


def items_scored(pod):
    return pod.metric("comity_items_total")


def wait_until_it_works(callers, pod):
    before = items_scored(pod)
    callers.wait_until(lambda: items_scored(pod) > before)


def delete(topology, callers, pod):
    """As in a rollout, at its worst: the signal arrives before the Service has heard."""
    pod.main.terminate()
    callers.wait_until(lambda: not pod.passes("readinessProbe"))
    topology.withdraw(pod)
    callers.wait_until(lambda: pod.process.poll() is not None)
    assert pod.process.returncode == 0, pod.log()


def crash_in_the_middle_of_a_call(topology, replicas):
    """Kill whichever replica takes a long call, which must still be answered."""

    # Every sentence is rude, so that the first stage clears none and the call takes seconds.
    texts = [" ".join(f"Step {n} is stupid, you idiot." for n in range(5000))] * 2
    with ThreadPoolExecutor() as pool:
        call = pool.submit(topology.http.post, f"{topology.url}/v1/toxicity", json={"texts": texts})
        (busy,) = wait_until(
            lambda: [pod for pod in replicas if pod.metric("comity_queue_tokens") > 2000]
        )
        busy.kill()
        assert len(call.result().raise_for_status().json()["results"]) == len(texts)
    return busy


def test_one_of_two_runner_replicas_is_restarted_and_then_one_crashes(topology):
    (gateway,) = topology.running("gateway")
    (first,) = topology.running("toxicity")
    (second,) = topology.start("toxicity")
    with Callers(topology) as callers:
        wait_until_it_works(callers, second)
        wait_until_it_works(callers, first)
        delete(topology, callers, first)
        (restarted,) = topology.start("toxicity")
        wait_until_it_works(callers, restarted)

        retries = gateway.metric("comity_hop_retries_total")
        crashed = crash_in_the_middle_of_a_call(topology, [second, restarted])
        # A dead pod stays in its Service until its probe has failed.
        callers.wait_for_answers(50)
        topology.withdraw(crashed)
    assert gateway.metric("comity_hop_retries_total") > retries


def test_one_grpc_channel_uses_both_gateways_and_outlives_one(topology):
    (old,) = topology.running("gateway")
    (new,) = topology.start("gateway")
    wait_until(lambda: topology.http.get(f"{new.url}/readyz").is_success)

    def calls(pod):
        return pod.metric("comity_requests_total", protocol="grpc", status="200")

    before = calls(old)
    with Callers(topology) as callers:
        callers.wait_until(lambda: calls(old) > before + 10 and calls(new) > 10)
        delete(topology, callers, old)
        callers.wait_for_answers(30)


def test_a_gateway_stays_in_its_service_while_a_runner_is_down(topology):
    (gateway,) = topology.running("gateway")
    (tone,) = topology.running("tone")

    def status(route):
        return topology.http.post(f"{topology.url}/v1/{route}", json={"texts": ["Hi"]}).status_code

    topology.withdraw(tone)
    try:
        wait_until(lambda: gateway.metric("comity_runner_up") == len(RUNNERS) - 1)
        assert gateway.passes("readinessProbe") and gateway.passes("livenessProbe")
        assert (status("tone"), status("toxicity")) == (503, 200)
    finally:
        topology.admit(tone)
    topology.wait_for_runners()
    assert status("tone") == 200
