import subprocess
import sys
from pathlib import Path

import polars as pl

from fewlabels.cli import head_start

AS_IF_LARGE = "from fewlabels.cli import head_start, run; head_start._LARGE = 0; run()"


def test_a_new_process_that_loads_while_it_reads_writes_the_same_sheet(run, blobs):
    features, labels = blobs(60)
    pl.DataFrame(features).with_columns(label=pl.Series([*labels[:20], *[None] * 40])).write_csv("items.csv")
    run("suggest items.csv --out plain.csv")
    subprocess.run([sys.executable, "-c", AS_IF_LARGE, "suggest", "items.csv", "--out", "beside.csv"], check=True)
    assert Path("beside.csv").read_bytes() == Path("plain.csv").read_bytes()


def test_a_fault_in_the_table_is_still_named(run, monkeypatch):
    monkeypatch.setattr(head_start, "_LARGE", 0)
    Path("items.csv").write_text("id,size\na,1\na,2\n")
    usual = sys.getswitchinterval()
    assert "more than once" in run("suggest items.csv --out next.csv", fails=True)
    assert sys.getswitchinterval() == usual
