import _thread
import signal
import subprocess
import sys
import threading

import pytest
import threadpoolctl

import corrkit as ck
from corrkit._runtime import threads
from corrkit._runtime.config import settings


def test_config_sets_and_restores():
    before = settings()
    with ck.config(n_jobs=5):
        ck.config(memory="1.5 GiB")
        assert (settings().n_jobs, settings().memory) == (5, 3 * 2**29)
    assert settings() == before


@pytest.mark.parametrize(
    "options",
    [{"n_jobs": 0}, {"memory": "lots"}, {"memory": "4"}, {"device": "gpu"}],
)
def test_a_refused_setting_changes_nothing(options):
    before = settings()
    with pytest.raises(ValueError, match=next(iter(options))):
        ck.config(progress=False, **options)
    assert settings() == before


def test_import_loads_no_heavy_library():
    code = "import sys, corrkit; print({'pandas', 'numba', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_public_name_loads():
    assert all(getattr(ck, name).__doc__ for name in ck.__all__)


@pytest.mark.parametrize("failure", [KeyboardInterrupt, ZeroDivisionError])
def test_an_interrupt_or_error_stops_every_thread(failure, request):
    # A job that a shell starts in the background ignores interrupts.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    blas, started = threadpoolctl.threadpool_info(), []

    def work(task):
        started.append(task)
        for step in range(10_000):
            if (task, step) == (1, 50):
                if failure is not KeyboardInterrupt:
                    raise failure
                _thread.interrupt_main()
            threading.Event().wait(0.001)
            yield 1

    with ck.config(n_jobs=2, progress=False), pytest.raises(failure):
        threads.run_tasks(work, range(9), total=90_000, label="")
    assert sorted(started) == [0, 1]
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("corrkit")]
    assert threadpoolctl.threadpool_info() == blas


@pytest.mark.parametrize("progress", [True, False])
def test_slow_work_shows_a_bar_unless_switched_off(progress, monkeypatch, capsys):
    monkeypatch.setattr(threads, "QUIET_SECONDS", -1)
    with ck.config(n_jobs=1, progress=progress):
        threads.run_tasks(lambda task: iter([1]), range(3), total=3, label="Working")
    assert ("Working" in capsys.readouterr().err) == progress


def test_blocks_that_end_out_of_order_restore_the_settings():
    before = repr(ck.config())
    first = ck.config(memory="1 MB").__enter__()
    second = ck.config(n_jobs=7).__enter__()
    first.__exit__()
    second.__exit__()
    assert repr(ck.config()) == before
