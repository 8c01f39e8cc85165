"""What actors reserve, and the patch that keeps a local Ray from querying metadata addresses.

No test here starts Ray.
"""

import os
import sys
from functools import wraps
from unittest import mock

import pytest

from mlmc.errors import MlmcError
from mlmc.runtime.jobs import on_ray
from mlmc.runtime.jobs.on_ray import LOCAL, RayExecutor, Resources, ray_executor, share_of_gpu
from tests.runtime.jobs.squares import Squarer

ray = pytest.importorskip("ray", reason="needs the 'ray' extra")
Node = ray._private.node.Node


class StartReached(Exception):
    """Raised where Ray would have started, with `Node.start_api_server`, its settings and the
    environment as they were then.
    """


@pytest.fixture(autouse=True)
def _ray_never_starts(monkeypatch):
    # With `wraps`, the check still reads the source of the real function.
    @wraps(ray.init)
    def init(*arguments, **settings):
        raise StartReached(getattr(Node, "start_api_server", None), settings, dict(os.environ))

    monkeypatch.setattr(ray, "init", init)


def start(resources=None):
    with ray_executor(LOCAL, Squarer, resources or Resources(1, gpu=False)) as executor:
        next(executor.run([], 0))


def assert_refused():
    with pytest.raises(MlmcError, match=r'was not started.*metadata.*"\.\[ray\]"') as refusal:
        start()
    assert refusal.value.exit_code == 1
    assert ray.__version__ in str(refusal.value)


@pytest.mark.parametrize(
    ("actors", "gpus", "cores", "expected"),
    [
        (None, 1, 16, (4, 0.25)),
        (None, 2, 6, (6, 0.3333)),
        (2, 2, 16, (2, 1)),
        (3, 2, 16, (3, 0.5)),
        (None, 2, 0, (2, 1)),
    ],
)
def test_actors_share_gpus_and_use_them_all(actors, gpus, cores, expected):
    assert share_of_gpu(actors, gpus, cores) == expected


@pytest.mark.parametrize(("visible", "expected"), [(None, "1"), ("4, 6", "6")])
def test_a_local_ray_sees_only_the_chosen_gpu(monkeypatch, visible, expected):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible or "")
    if visible is None:
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    with pytest.raises(StartReached) as reached:
        start(Resources(1, gpu=True, device=1))
    _, settings, variables = reached.value.args
    assert (settings["num_gpus"], variables["CUDA_VISIBLE_DEVICES"]) == (1, expected)
    assert os.environ.get("CUDA_VISIBLE_DEVICES") == visible


def test_a_worker_that_fell_back_to_the_cpu_reserves_no_gpu(monkeypatch):
    asked = []
    monkeypatch.setattr(RayExecutor, "_connect", lambda _: None)
    monkeypatch.setattr(ray, "nodes", lambda: [{"Alive": True, "Resources": {"CPU": 8, "GPU": 1}}])
    monkeypatch.setattr(
        RayExecutor,
        "_ask_cluster",
        lambda self, open_worker: asked.append(self._slots()) or on_ray._describe(open_worker),
    )
    with ray_executor("cluster:6379", Squarer, Resources(None, gpu=None)) as executor:
        assert asked == [(4, {"num_cpus": 0, "num_gpus": 0.25})]
        assert executor._slots() == (8, {"num_cpus": 1})


def test_the_installed_ray_is_patched_while_it_starts_and_no_longer():
    original = Node.start_api_server
    with pytest.raises(StartReached) as reached:
        start()
    assert isinstance(reached.value.args[0], mock.Mock)
    assert Node.start_api_server is original


@pytest.mark.parametrize("method", ["start_api_server", "start_head_processes"])
def test_a_missing_method_is_refused(monkeypatch, method):
    monkeypatch.delattr(Node, method)
    assert_refused()


def test_a_moved_module_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray._private.node", None)
    assert_refused()


# Stand-ins for steps of Ray's start-up. Their source is read, and they are never called.
def goes_another_way(self, *arguments, **settings):
    raise StartReached


def skips_the_method(self):
    self.services.start_api_server()


def starts_a_second_server(self):
    self.start_api_server()
    self.services.start_api_server()


@pytest.mark.parametrize(
    ("owner", "name", "step"),
    [
        (ray, "init", goes_another_way),
        (Node, "__init__", goes_another_way),
        (Node, "start_head_processes", goes_another_way),
        (Node, "start_head_processes", skips_the_method),
        (Node, "start_head_processes", starts_a_second_server),
        pytest.param(Node, "start_head_processes", len, id="no source"),
    ],
)
def test_a_start_up_that_avoids_the_patch_is_refused(monkeypatch, owner, name, step):
    monkeypatch.setattr(owner, name, step)
    assert_refused()


def test_a_start_that_times_out_is_explained(monkeypatch):
    monkeypatch.setattr(ray, "init", mock.Mock(side_effect=Exception("The node timed out.")))
    with (
        pytest.raises(MlmcError, match=r"Cannot use Ray at 'cluster:6379' \(The node timed out\)"),
        ray_executor("cluster:6379", Squarer, Resources(1, gpu=False)) as executor,
    ):
        next(executor.run([], 0))
