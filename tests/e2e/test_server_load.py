"""Short slices of tests/load. They judge outcomes; `tests.load.main` prints the times."""

import pytest

from tests.load import cancel, limits, replicas, soak

MEDIUM = "llm_train_fsdp_tp"


def test_overload_gives_right_bytes_or_a_refusal(server_binary, shardc):
    figures = soak.run(server_binary, shardc, ["vision_vit_train", MEDIUM], seconds=1)
    assert figures["ok"], figures
    assert figures["replies equal to in-process"] > 0
    assert figures["health checks"] > 0


@pytest.mark.parametrize("through_nginx", [True, False], ids=["nginx", "client"])
def test_a_kill_and_a_rolling_restart_fail_no_call(server_binary, shardc, through_nginx):
    figures = replicas.run(server_binary, shardc, MEDIUM, through_nginx=through_nginx, rounds=1)
    assert figures["ok"], figures


def test_cancellations_leave_no_trace(server_binary):
    (figures,) = cancel.run(server_binary, "scale_llama3_8b", points=4)
    assert figures["ok"], figures


@pytest.fixture(scope="module")
def capped_server(server_binary):
    with limits.capped_server(server_binary) as server:
        yield server
        assert server.stop() == 0


@pytest.mark.parametrize("refusal", limits.REFUSALS, ids=lambda refusal: refusal.name)
def test_input_past_a_limit_is_refused_by_name(capped_server, refusal):
    assert refusal.flag in refusal.send(capped_server.address, refusal.request())
