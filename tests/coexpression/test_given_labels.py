import numpy as np
import pandas as pd
import pytest

import corrkit as ck

co = ck.coexpression
GENES = ck.simulate.blocks(60, 90, 3, within=(0.4, 0.9), rng=0).data.iloc[:, 8:85]
GENES = GENES.join(ck.simulate.ar1(60, 9, 0, rng=1).data.add_prefix("noise "))
CORR = ck.correlate(GENES)
FOUND = co.modules(CORR, power=6, min_size=10)


@pytest.mark.parametrize(
    "labels",
    [
        FOUND,
        FOUND.colors.iloc[::-1],
        FOUND.colors.astype("category"),
        FOUND.labels.to_dict(),
        FOUND.labels.replace(0, np.nan),
        FOUND.labels.map({1: "T cells", 2: "B cells", 3: "cycle"}).dropna(),
    ],
)
def test_labels_in_any_form_give_the_same_modules(labels):
    given = co.from_labels(CORR, labels)
    assert given.labels.equals(FOUND.labels)
    assert given.eigengenes.equals(FOUND.eigengenes)
    assert given.membership.equals(FOUND.membership)


@pytest.mark.parametrize("as_text", [False, True])
def test_numbers_are_kept_whatever_the_sizes(as_text, tmp_path):
    turned = FOUND.labels.map({0: 0, 1: 3, 2: 2, 3: 1})
    ck.save(co.from_labels(CORR, turned.astype(str) if as_text else turned), tmp_path / "m.corrkit")
    given = ck.load(tmp_path / "m.corrkit")
    assert given.labels.equals(turned)
    assert given.eigengenes[3].equals(FOUND.eigengenes[1])
    assert "module_name" not in given.table


def test_other_names_stay_with_their_modules():
    given = co.from_labels(CORR, FOUND.labels.map({1: 12, 2: 7, 3: 40}))
    assert given.names.to_dict() == {1: "7", 2: "12", 3: "40"}
    assert given.table.module_name.tolist() == ["7", "12", "40"]
    assert given.network("12", 5).edges.equals(FOUND.network(1, 5).edges)

    colours = FOUND.labels.map({0: "grey", 1: "red", 2: "blue", 3: "grey60"})
    assert co.from_labels(CORR, colours).colors.tolist() == colours.tolist()


def test_members_and_modules_that_are_lost_are_named():
    labels = pd.concat([FOUND.colors, pd.Series({"gone": "blue", "v9": "tan"})]).iloc[2:]
    with pytest.warns(ck.DataWarning) as caught:
        given = co.from_labels(CORR, labels)
    assert "lacks 1 of" in str(caught[0].message)
    assert "'tan'" in str(caught[1].message)
    assert given.labels[["v8", "v9"]].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (FOUND.labels.reset_index(drop=True), "labelled by the genes"),
        (FOUND.labels.tolist(), "Series or dictionary"),
        (pd.Series(0, GENES.columns), "at least 2 genes"),
    ],
)
def test_labels_that_give_no_module_are_refused(labels, message):
    with pytest.raises((TypeError, ValueError), match=message):
        co.from_labels(CORR, labels)
