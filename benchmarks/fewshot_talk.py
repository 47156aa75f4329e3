"""The table and curves of Yuan's talk, on other cells: python benchmarks/fewshot_talk.py DATA [--plots docs/plots]

dcis_multi is model-labelled, and is not the talk's data. See fewshot_data.py for the splits and the tasks.

Random labels are half of each class. Chosen ones start from one of each, come one at a time up to 16 and then 16 at
a time, and have no audit share. The talk's methods are slow, and have every second task; the curves of
steps and the network with all labels have every fourth. `--cache FOLDER` keeps each network and each method's results
between runs.
"""

import argparse
from pathlib import Path

import joblib
import numpy as np
import torch
from fewshot_data import CHANNELS, SPLITS, known, load, tasks
from matplotlib.figure import Figure
from measure import heading
from scipy.stats import t as student
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support
from sklearn.preprocessing import StandardScaler

from fewlabels import ActiveLearner, Items
from fewlabels.fewshot import AGILE, TALK_METHODS, talk_method
from fewlabels.learners import make_learner

LABELS = (2, 4, 8, 16, 64, 160)
UPDATES = (0, 1, 2, 5, 10, 30, 100)
FULL_UPDATES = 300

# A name, the learner, and the strategy or None for random labels.
METHODS = {
    "From scratch": ("scratch", None),
    "Transfer": ("transfer", None),
    "MAML": ("maml", None),
    "AGILE, phase I": ("agile", None),
    "AGILE, phase II": ("agile", "mc-dropout"),
    "Logistic on cube roots, random": ("roots", None),
    "Logistic on cube roots, chosen": ("roots", "margin"),
    "Logistic on ranks, random": ("ranks", None),
    "Logistic on ranks, chosen": ("ranks", "margin"),
    "The learner auto, random": ("auto", None),
    "The learner auto, chosen": ("auto", "auto"),
    "Default, labelled crops alone": ("arrays", None),
    "Default, random": ("default", None),
    "Default, mc-dropout": ("default", "mc-dropout"),
    "Default, chosen": ("default", "auto"),
    "Default not meta-trained, random": ("untrained", None),
    "Default not meta-trained, chosen": ("untrained", "auto"),
}
PLOTTED = [*list(METHODS)[:5], "Logistic on cube roots, chosen", "Default, random", "Default, chosen"]
COLOURS = ["#999999", "#E69F00", "#CC79A7", "#56B4E9", "#0072B2", "#000000", "#009E73", "#D55E00"]


class Study:
    def __init__(self, pool, test, split, cache=None, new=None):
        self.pool, self.test = pool, test
        self.split, self.cache, self.tasks = split, cache, list(tasks(pool, test, split, new))

    def kept(self, name, compute):
        path = self.cache and self.cache / f"{self.split} {name}"
        if path and path.exists():
            return joblib.load(path)
        result = compute()
        if path:
            joblib.dump(result, path)
        return result

    def setting(self, kind):
        """The learner, the pool and the test items."""
        pool, test = self.pool.items, self.test.items
        if kind in ("roots", "ranks"):
            known_means = np.sort(self.pool.means, axis=0).T

            def ranks(means):
                both = zip(known_means, means.T, strict=True)
                return np.transpose([all_.searchsorted(m) + all_.searchsorted(m, "right") for all_, m in both])

            features = [(np.cbrt if kind == "roots" else ranks)(cells.means) for cells in (self.pool, self.test)]
            scaled = map(StandardScaler().fit(features[0]).transform, features)
            return LogisticRegression(class_weight="balanced"), *map(Items.ready, scaled)
        if kind in ("auto", "untrained", "scratch"):
            return {"auto": "auto", "untrained": AGILE(), "scratch": talk_method("scratch")}[kind], pool, test
        name = "default" if kind == "arrays" else kind
        fresh = AGILE() if name == "default" else talk_method(name)
        return self.kept(f"network {name}", lambda: fresh.meta_fit(*known(self.pool, self.split))), pool, test

    def by_labels(self, kind, strategy, labels=LABELS, network=None):
        """Precision, recall, F1 and accuracy, of shape (tasks, numbers of labels, 4)."""
        learner, pool, test = (network, self.pool.items, self.test.items) if network else self.setting(kind)

        def random(task):
            for rows in map(task.drawn, labels):
                if kind == "arrays":
                    fitted = clone(learner).fit(self.pool.images[rows], task.truth[rows], CHANNELS)
                    yield scores(task, fitted.predict_proba(self.test.images[task.test]))
                else:
                    fitted = make_learner(learner, task.seed).learn(pool, rows, np.eye(2)[task.truth[rows]])
                    yield scores(task, fitted.proba(test, task.test))

        def chosen(task):
            loop = ActiveLearner(pool, [0, 1], strategy, learner, audit=0, random_state=task.seed)
            rows = task.drawn(2)
            while True:
                loop.tell(pool.ids[rows], task.truth[rows])
                if (told := len(loop.ratings)) in labels:
                    yield scores(task, loop.predictions(test).proba[task.test])
                if told == labels[-1]:
                    return
                rows = loop.questions(1 if told < 16 else 16).rows

        return np.array(
            [list((chosen if strategy else random)(task)) for task in self.tasks[:: 1 + (kind in TALK_METHODS)]]
        )

    def by_updates(self, kind):
        """The accuracy with 16 random labels, of shape (tasks, numbers of gradient steps)."""
        learner, pool, test = self.setting(kind)

        def accuracy(task, updates):
            rows, fresh = task.drawn(16), make_learner(learner, task.seed).set_params(inner_steps=updates)
            return scores(task, fresh.learn(pool, rows, np.eye(2)[task.truth[rows]]).proba(test, task.test))[3]

        return np.array([[accuracy(task, updates) for updates in UPDATES] for task in self.tasks[::4]])

    def with_all_labels(self):
        pool, test = self.pool.items, self.test.items

        def one(task):
            learner = talk_method("scratch", inner_steps=FULL_UPDATES, random_state=task.seed)
            return scores(
                task, learner.learn(pool, np.arange(len(pool)), np.eye(2)[task.truth]).even_proba(test, task.test)
            )

        return np.array([one(task) for task in self.tasks[::4]])


def scores(task, proba):
    said = proba.argmax(axis=1)
    three = precision_recall_fscore_support(task.test_truth, said, average="binary", zero_division=0)[:3]
    return [*three, np.mean(said == task.test_truth)]


def cells_of(results):
    precision, recall, f1, accuracy = results.mean(axis=0)
    half = student.ppf(0.975, len(results) - 1) * results[:, 3].std(ddof=1) / len(results) ** 0.5
    shown = f"{precision:.3f} | {recall:.3f} | {f1:.3f} | {accuracy:.3f} ({accuracy - half:.3f}–{accuracy + half:.3f})"
    return shown.replace("0.", ".")


def plot(path, curves, ticks, label):
    figure = Figure((9, 3.4), dpi=100, layout="constrained")
    for axes, (split, lines) in zip(figure.subplots(1, 2, sharey=True), curves.items(), strict=True):
        for name, colour in zip(PLOTTED, COLOURS, strict=True):
            if name in lines:
                style = "--" if METHODS[name][1] else "-"
                axes.plot(ticks, np.broadcast_to(lines[name], len(ticks)), style, color=colour, label=name)
        axes.set_xscale("symlog", linthresh=1, linscale=0.4)
        axes.set_xticks(ticks, map(str, ticks))
        axes.set(
            title=" and ".join(SPLITS[split][1]).capitalize().replace("cd8 t", "CD8 T").replace("b cell", "B cell")
        )
        axes.set(xlabel=label, xlim=(ticks[0], ticks[-1]), ylim=(0.35, 1))
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.3)
    figure.axes[0].set_ylabel("Accuracy")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False, fontsize=9)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--plots", type=Path)
    arguments, by_labels, by_updates = parser.parse_args(), {}, {}
    if arguments.cache:
        arguments.cache.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    for split in SPLITS:
        study, by_labels[split] = Study(*load(arguments.data), split, arguments.cache), {}
        print(f"\nSplit {split}: {len(study.pool.types):,} cells to learn from, {len(study.tasks)} tasks\n")
        heading("Method | 1%: precision | Recall | F1 | Accuracy | 10%: precision | Recall | F1 | Accuracy")
        for name, method in METHODS.items():
            results = study.kept(name, lambda: study.by_labels(*method))  # noqa: B023
            print(f"| {name} | {' | '.join(cells_of(results[:, LABELS.index(n)]) for n in (16, 160))} |", flush=True)
            by_labels[split][name] = results[:, :, 3].mean(axis=0)
        print(f"\nFrom scratch with all labels: {cells_of(study.kept('all labels', study.with_all_labels))}")
        by_updates[split] = (
            {
                name: study.kept(f"updates {name}", lambda: study.by_updates(METHODS[name][0])).mean(axis=0)  # noqa: B023
                for name in PLOTTED[:4]
            }
            | {"Default, random": by_labels[split]["Default, random"][LABELS.index(16)]}
        )
    if arguments.plots:
        plot(arguments.plots / "few-shot-labels.png", by_labels, LABELS, "Labels")
        plot(arguments.plots / "few-shot-steps.png", by_updates, UPDATES, "Gradient steps on 16 random labels")


if __name__ == "__main__":
    main()
