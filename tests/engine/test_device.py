"""A device gives the edges that threads give. The cases on CuPy need a GPU."""

import gc
import sys
import types

import numpy as np
import pandas as pd
import pytest

import corrkit as ck
from corrkit._engine import device, source
from corrkit._engine.nearest import Nearest
from tests.engine.back_ends import MATRICES, all_edges
from tests.support import quietly


def cut_to_tf32(x):
    return (np.ascontiguousarray(x).view(np.int32) & -(2**13)).view(np.float32)


COARSE = types.SimpleNamespace(
    **vars(np) | {"matmul": lambda a, b: cut_to_tf32(a) @ cut_to_tf32(b)}
)


@pytest.fixture(params=["array_api_strict", "tf32", "cupy"])
def namespace(request, monkeypatch):
    monkeypatch.setattr(device, "SIDE", 250)
    monkeypatch.setattr(device, "BATCH", 20_000)
    monkeypatch.setattr(device, "MOST_RETURNED", 1)
    if request.param == "tf32":
        return COARSE
    module = pytest.importorskip(request.param)
    return "cuda" if request.param == "cupy" else module


@pytest.mark.parametrize("name", MATRICES)
def test_a_device_gives_the_same_edges(name, namespace, monkeypatch):
    corr = quietly(MATRICES[name])
    expected = all_edges(corr)
    if name != "kendall":
        monkeypatch.delattr("corrkit._engine.sweep.scan")
    with ck.config(device=namespace):
        pd.testing.assert_frame_equal(all_edges(corr), expected, check_exact=True)


@pytest.mark.parametrize("share", [0, 0.0005, 0.01])
@pytest.mark.parametrize("name", ["ties", "two tables", "difference"])
def test_the_host_can_take_over_at_any_tile(name, share, namespace, monkeypatch):
    monkeypatch.setattr(device, "MOST_RETURNED", share)
    monkeypatch.setattr(source, "LARGEST_TILE", 96)
    corr = quietly(MATRICES[name])
    expected = all_edges(corr)
    with ck.config(device=namespace):
        pd.testing.assert_frame_equal(all_edges(corr), expected, check_exact=True)


def test_pairs_are_numbered_beyond_32_bits_on_a_device_without_them():
    narrow = vars(np) | {"nonzero": lambda x: [np.flatnonzero(x).astype(np.int32)]}
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 50_020)))
    corr = ck.correlate(data.iloc[:, :50_000], data.iloc[:, 50_000:])
    with ck.config(device=types.SimpleNamespace(**narrow | {"int64": np.int32})):
        found = ck.networks.threshold(corr, 0.7).edges
    assert found.source.max() > 2**31 / 50_020
    assert found.equals(ck.networks.threshold(corr, 0.7).edges)


@pytest.mark.parametrize("by", ["absolute", "signed", "positive", "negative"])
@pytest.mark.parametrize("noise", [0.03, 1.0])
def test_neighbours_closer_than_the_devices_precision_are_told_apart(by, noise, namespace):
    rng = np.random.default_rng(0)
    sources = rng.normal(size=(40, 3))[:, np.repeat([0, 1, 2], [260, 30, 3])]
    data = sources * rng.choice([-1, 1, 1], 293) + noise * rng.normal(size=(40, 293))
    data[:, ::9] = 1
    corr = quietly(ck.correlate, data)

    def build():
        nets = [ck.networks.knn(corr, k, by=by) for k in (1, 7, 124, 200)]
        return pd.concat(net.edges for net in [*nets, ck.networks.mst(corr, by=by)])

    expected = quietly(build)
    with ck.config(device=namespace):
        pd.testing.assert_frame_equal(quietly(build), expected, check_exact=True)


@pytest.fixture
def recomputed(monkeypatch):
    counts, accept = [], Nearest.accept

    def counting(self, first, second, values):
        counts.append(len(first))
        accept(self, first, second, values)

    monkeypatch.setattr(Nearest, "accept", counting)
    return counts


def test_few_pairs_leave_the_device_for_neighbours(namespace, recomputed):
    corr = ck.correlate(np.random.default_rng(0).normal(size=(30, 1000)))
    with ck.config(device=namespace):
        ck.networks.knn(corr, 3)
    assert 0 < sum(recomputed) < 1000 * 30


def test_scores_within_the_devices_margin_are_not_all_recomputed(recomputed):
    # Nearly all pairs of rare events correlate −0.001, which a device cannot tell from 0.
    events = np.random.default_rng(0).random((1500, 1500)) < 0.001
    corr = quietly(ck.correlate, events.astype(float))
    with ck.config(device=np):
        ck.networks.knn(corr, 10, by="positive")
    assert 0 < sum(recomputed) < 0.1 * 1500**2 / 2


def test_a_stream_is_the_same_and_its_data_are_sent_once_and_freed(
    namespace, tmp_path, monkeypatch
):
    corr, sent, send = quietly(MATRICES["pearson"]), [], device.DeviceScreen
    monkeypatch.setattr(device, "_uploaded", type(device._uploaded)())
    monkeypatch.setattr(device, "DeviceScreen", lambda *given: sent.append(1) or send(*given))
    ck.networks.stream(corr, tmp_path / "threads.parquet", 5000)
    with ck.config(device=namespace):
        ck.networks.stream(corr, tmp_path / "device.parquet", 5000)
    pd.testing.assert_frame_equal(
        *map(pd.read_parquet, tmp_path.glob("*.parquet")), check_exact=True
    )
    assert len(sent) == 1
    del corr
    gc.collect()
    assert not device._uploaded


@pytest.mark.parametrize("length", [3, 64, 5000])
def test_the_margin_covers_the_devices_products(length, namespace):
    # Terms of one sign, so that no rounding cancels.
    vectors = np.random.default_rng(0).uniform(0.5, 1, (256, length))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    with ck.config(device=namespace) as now:
        screen = device.DeviceScreen(now._settings.device, [(1, vectors.astype(np.float32))])
    products = screen._to_host(screen.xp.matmul(screen._vectors, screen._vectors.T))
    assert np.abs(products - vectors @ vectors.T).max() < screen.margin


def test_a_missing_gpu_is_a_clear_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(RuntimeError, match="needs an NVIDIA GPU and CuPy"):
        ck.config(device="cuda")
