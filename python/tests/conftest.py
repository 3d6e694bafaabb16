import os

import kinds
import pytest
from hypothesis import HealthCheck, Phase, settings

# An example may have to compile, and under JAX each new shape does. So shrinking a failure would take minutes.
settings.register_profile(
    "warpfold",
    max_examples=int(os.environ.get("WARPFOLD_EXAMPLES", "40")),
    deadline=None,
    database=None,
    phases=[Phase.generate],
    report_multiple_bugs=False,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.differing_executors],
)
settings.load_profile("warpfold")


@pytest.fixture(scope="session", params=kinds.NAMES)
def kind(request):
    return kinds.make(request.param)


@pytest.fixture(scope="session", params=[name for name in kinds.NAMES if not name.startswith("jax")])
def writable_kind(request):
    return kinds.make(request.param)
