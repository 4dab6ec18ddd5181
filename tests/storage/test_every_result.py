"""Every public result is saved and loaded, and then looks and behaves as it did."""

import io

import pytest
from matplotlib.figure import Figure

import corrkit as ck
from corrkit._core.result import Result
from corrkit._runtime.storable import stored_class, stored_name
from tests.shared.calls import Case
from tests.shared.test_every_function import TABLES
from tests.storage.results import EXAMPLES, assert_alike, example
from tests.support import result_types

pytestmark = pytest.mark.filterwarnings("ignore::corrkit.DataWarning")


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    return Case(TABLES["odd"](), tmp_path_factory.mktemp("case"))


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_loaded_result_equals_the_original(name, case):
    original = example(case, name)
    loaded = case.reloaded(original)
    assert_alike(loaded, original)
    if isinstance(original, Result):
        assert loaded == original
        assert loaded._repr_html_() == original._repr_html_()
        assert original.replace() == original
        if hasattr(loaded, "plot"):
            assert drawn(loaded) == drawn(original)


def drawn(result):
    """Give the pixels of a result's figure."""
    figure = Figure(figsize=(5, 4), dpi=30)
    result.plot(ax=figure.subplots())
    pixels = io.BytesIO()
    figure.savefig(pixels, format="rgba")
    return pixels.getvalue()


def test_every_type_of_result_has_an_example(case):
    made = {type(example(case, name)) for name in EXAMPLES}
    # The others are bases, which no call returns.
    leaves = {cls for cls in result_types() if not cls.__subclasses__()}
    assert leaves | {ck.Difference, ck.Network, ck.Partition} <= made


def test_no_two_stored_types_share_a_name():
    assert all(stored_class(stored_name(cls)) is cls for cls in result_types())
