import pytest


@pytest.fixture(scope="session")
def device_of():
    """The one device of a recording's report, whose events agreed with the pool's own totals."""

    def device_of(run):
        report = run.json("report")
        (process,) = report["processes"]
        assert process["self_check"]["contradictions"] == 0
        assert process["self_check"]["totals_off"] == 0
        (device,) = report["devices"]
        return device

    return device_of
