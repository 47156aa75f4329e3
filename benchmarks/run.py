"""Run the benchmarks, and print the manual's tables: python benchmarks/run.py DATA [PART ...]

A part is a script's name, such as bag_speed, or one of these:

  speed     The one table of speed and memory beside the peers. It is the default.
  sweep     Every command, estimator, strategy, image source and route at three sizes. It does not read DATA.
  accuracy  Every other script with its defaults, each printing its own tables. It takes hours.

It needs Linux, Weka (see bag_weka.py) and `pip install ".[bench,all]"`. Four peers do without most of what they ask
for, and crowd-kit is up to twice as slow under the pandas 2 that anndata may hold on to. So these go in a folder:

  pip install --no-deps --target PEERS "pandas>=3" higher baal mil torchmil tensordict torchmetrics \\
      lightning-utilities einops pyvers orjson cloudpickle importlib_metadata zipp
  PYTHONPATH=PEERS python benchmarks/run.py DATA
"""

import argparse
import os
import platform
import re
import subprocess
import sys
from importlib import import_module, metadata
from pathlib import Path

from measure import Figure, fresh, show

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "figures.md"

# Each of these has `figures(data)`, which yields rows of the table.
SPEED = {
    "help_speed": "Start-up",
    "suggest_speed": "Suggesting",
    "predict_stream": "Predicting",
    "active_speed": "Active learning",
    "hoeffding": "Streams",
    "consensus_speed": "Raters",
    "bag_weka": "Bags",
    "bag_speed": "Bags and slides",
    "image_speed": "Texture",
    "slide_speed": "Slides",
    "cluster_speed": "Workers",
    "fewshot_speed": "Few-shot",
    "workbench_latency": "The workbench",
}
NO_FIGURES = "run", "workbench_screenshot"
PEERS = "pandas scikit-learn scikit-activeml river crowd-kit mahotas scikit-image mil torchmil higher baal"


def scripts():
    """The other scripts that measure something, each with whether its docstring says that it takes DATA."""
    texts = {path.stem: path.read_text() for path in sorted(HERE.glob("*.py"))}
    return {
        name: f"{name}.py DATA" in text
        for name, text in texts.items()
        if '__name__ == "__main__"' in text and name not in (*SPEED, *NO_FIGURES)
    }


def machine():
    """A sentence on where the figures were taken."""
    versions = {each.name: each.version for each in reversed(list(metadata.distributions()))}
    peers = ", ".join(f"{name} {versions[name]}" for name in PEERS.split() if name in versions)
    cores = len(os.sched_getaffinity(0))
    return f"Measured on {cores} cores ({platform.machine()}) with Python {platform.python_version()}, {peers}."


def figures_of(name, data):
    """A script's figures. If it stops, as for want of a peer, the last row says why."""
    figures = [Figure(f"**{SPEED[name]}**", None, note=f"[{name}.py](../benchmarks/{name}.py)")]
    try:
        figures.extend(import_module(name).figures(data))
    except Exception as error:
        reason = str(error).strip().rpartition("\n")[2]
        figures.append(Figure("**Not measured**", None, note=f"{type(error).__name__}: {reason}"))
    return figures


def speed(names, options):
    return show(figure for name in names for figure in fresh(figures_of, name, options.data))


def sweep(options):
    from sweep import report, running

    if not (options.cases or options.resume):
        options.results.unlink(missing_ok=True)
    if not any((cases := running.chosen(options.cases or ["*"])).values()):
        sys.exit(f"No case is called {' or '.join(options.cases)}. Give a family, or FAMILY/CASE as in its table.")
    running.run(running.unfinished(cases, options.results) if options.resume else cases, options.results, options.limit)
    results, clock = running.saved(options.results), "cpu" if options.cpu else "wall"
    print(report.report(cases, results, clock))
    return report.report(running.chosen(["*"]), results)


def between_markers(page, name, text):
    """The page, with the text in place of what lies between <!-- name --> and <!-- /name -->."""
    before, _, after = re.split(f"(?<=<!-- {name} -->)(.*)(?=<!-- /{name} -->)", page, flags=re.DOTALL)
    return f"{before}\n\n{text}\n\n{after}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("parts", nargs="*", default=["speed"], metavar="PART")
    parser.add_argument("--write", action="store_true", help=f"put the speed and sweep tables into docs/{PAGE.name}")
    group = parser.add_argument_group("the sweep")
    group.add_argument("--cases", nargs="+", help="redo only these, such as: routes bags/miles '*/auto'")
    group.add_argument("--resume", action="store_true", help="skip the cases that have results")
    group.add_argument("--results", type=Path, default=HERE / "sweep.jsonl", help="where results are kept as they come")
    group.add_argument("--limit", type=float, default=120, help="the most seconds for a case")
    group.add_argument("--cpu", action="store_true", help="print the processor's time in place of the clock's")
    options, others = parser.parse_args(), scripts()
    if unknown := set(options.parts) - {"speed", "sweep", "accuracy", *SPEED, *others}:
        parser.error(f"no part is called {', '.join(unknown)}. The scripts are {', '.join([*SPEED, *others])}.")

    print(machine(), flush=True)
    failed = []
    for part in (name for given in options.parts for name in (others if given == "accuracy" else [given])):
        print(f"\n## {part}\n", flush=True)
        if part in others:
            done = subprocess.run([sys.executable, HERE / f"{part}.py", *[options.data] * others[part]])
            failed += [part] * bool(done.returncode)
            continue
        text = sweep(options) if part == "sweep" else speed(SPEED if part == "speed" else [part], options)
        failed += [part] * ("**Not measured**" in text)
        if options.write and part not in SPEED:
            PAGE.write_text(between_markers(PAGE.read_text(), part, f"{machine()}\n\n{text}"))
    sys.exit(f"These failed, in whole or in part: {', '.join(failed)}." if failed else 0)


if __name__ == "__main__":
    main()
