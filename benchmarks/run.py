"""Run the benchmarks: python benchmarks/run.py DATA [PART ...]"""

import argparse
from pathlib import Path

from sweep import report, running

parser = argparse.ArgumentParser()
parser.add_argument("data", type=Path)
parser.add_argument("parts", nargs="*")
parser.add_argument("--cases", nargs="+")
parser.add_argument("--cpu", action="store_true")
parser.add_argument("--limit", type=float, default=120)
parser.add_argument("--results", type=Path, default=Path(__file__).with_name("sweep.jsonl"))
options = parser.parse_args()
cases = running.chosen(options.cases or ["*"])
running.run(cases, options.results, options.limit)
print(report.report(cases, running.saved(options.results), "cpu" if options.cpu else "wall"))
