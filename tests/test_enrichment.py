from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import corrkit as ck

SETS = {
    "first": [f"g{k}" for k in range(12)] + ["unmeasured"],
    "last": [f"g{k}" for k in range(30, 40)],
}


def test_p_is_fishers_among_measured_genes_and_probes_count_once():
    symbols = pd.Series({f"p{k}": f"g{k // 3}" if k < 120 else None for k in range(130)})
    groups = pd.Series("a", symbols.index[15:45]).reindex(symbols.index)
    table = ck.enrichment.test(groups, SETS, symbols=symbols[::-1]).table
    assert table.p[0] == pytest.approx(stats.fisher_exact([[7, 3], [5, 25]], "greater").pvalue)
    assert table.q.tolist() == pytest.approx([2 * table.p[0], 1])
    assert table.loc[0, ["overlap", "group_size", "set_size"]].tolist() == [7, 10, 12]
    listed = ck.enrichment.test(symbols.index[15:45], SETS, symbols=symbols, universe=symbols.index)
    assert listed.table.p.equals(table.p)


def test_chance_is_judged_among_genes_with_as_many_probes():
    n_probes = dict(zip("abcdefghijkl", [3, 3, 3, 2, 2, 2, 2, 1, 1, 1, 1, 1], strict=True))
    symbols = pd.Series({f"{gene}{k}": gene for gene, n in n_probes.items() for k in range(n)})
    group, gene_set = "abdeh", set("abcdi")
    alike = [
        len(gene_set.intersection(genes))
        for genes in combinations(n_probes, len(group))
        if [n_probes[gene] for gene in genes] == [n_probes[gene] for gene in group]
    ]
    arguments = [f"{gene}0" for gene in group], {"set": gene_set}
    options = {"symbols": symbols, "universe": symbols.index}
    found = ck.enrichment.test(*arguments, **options).table.loc[0]
    assert found.p == pytest.approx(np.mean(np.array(alike) >= 3))
    assert found.fold == pytest.approx(3 / np.mean(alike))
    textbook = ck.enrichment.test(*arguments, **options, test="textbook").table.loc[0]
    assert textbook.p == pytest.approx(stats.hypergeom.sf(2, 12, 5, 5))
    assert textbook.fold == pytest.approx(3 / (5 * 5 / 12))


def test_unmatched_names_are_explained():
    with pytest.raises(ValueError, match=r"'p1'.*'g0'.*symbols="):
        ck.enrichment.test({"p1": 1}, SETS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_gmt_file_from_a_spreadsheet_reads_as_a_clean_one(tmp_path, encoding):
    text = 'café\t\tNA\t007\tNA\t\t\r\n\t\t\r\n"a, b"\tnote\t X \r\n'
    (path := tmp_path / "sets.gmt").write_bytes(text.encode(encoding))
    assert ck.enrichment.read_gmt(path) == {"café": ["NA", "007"], "a, b": ["X"]}


@pytest.mark.parametrize("text", ["a\tb\tc\nd,e,f\n", "a\tb\tc\na\tb\td\n"])
def test_a_bad_line_is_named(tmp_path, text):
    (path := tmp_path / "sets.gmt").write_text(text)
    with pytest.raises(ValueError, match="Line 2"):
        ck.enrichment.read_gmt(path)
