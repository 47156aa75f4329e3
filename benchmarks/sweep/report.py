"""The sweep's tables."""

from measure import Cost, ratio, rounded, table

from sweep import FAMILIES

LEAST_MEMORY = 2.0
LEGEND = (
    "Small, Large and 10× are seconds, at the two sizes and at ten times the large one. In the library, Small is the "
    "first call, so it also pays for late imports and for loading compiled code, and memory is what the call adds at "
    "its peak. CPU seconds and megabytes are at 10×. Growth is from Large to 10×: a job needs up to 10 unless its "
    f"family says otherwise, and under {LEAST_MEMORY:g} MB there is none to tell. The peer is timed at Large, after a "
    "first call. A loss is in bold. Later times under 0.3 s are medians of three, and the others single runs."
)


def report(cases, results, clock="wall"):
    """Markdown with a table for each family that has cases. `clock` is the part of a cost that counts as its time."""
    parts = [LEGEND]
    for name, some in cases.items():
        if some:
            rows = [
                _row(case, {step: results.get((name, case.name, step)) for step in (*case.steps, "peer")}, clock)
                for case in some
            ]
            header = [column for column in rows[0] if any(row[column] for row in rows)]
            lines = table(header, ([row[column] for column in header] for row in rows))
            parts += [f"### {FAMILIES[name].title}", FAMILIES[name].about, "\n".join(lines)]
    return "\n\n".join(parts)


def _row(case, results, clock):
    costs = {step: Cost(*result) for step, result in results.items() if isinstance(result, list)}
    times = {step: getattr(cost, clock) for step, cost in costs.items()}
    large, tenfold = costs.get("large"), costs.get("tenfold")
    both, last = large and tenfold, costs.get(list(case.steps)[-1])

    def seconds(step):
        return rounded(times[step]) if step in times else (results[step] or "not run") if step in results else ""

    return {
        "Case": f"`{case.name}`",
        "Sizes": "; ".join(f"{n:,}" for n in case.sizes),
        "Small": seconds("small"),
        "Large": seconds("large"),
        "10×": seconds("tenfold"),
        "CPU": rounded(last.cpu) if last else "",
        "MB": f"{last.memory:,.0f}" if last else "",
        "Time grows": f"{times['tenfold'] / times['large']:.1f}" if both else "",
        "Memory grows": f"{tenfold.memory / large.memory:.1f}" if both and large.memory >= LEAST_MEMORY else "",
        "Start-up": f"{large.imports / large.wall:.0%}" if large and large.imports else "",
        "Peer": case.peer,
        "Peer's": seconds("peer") if case.peer else "",
        "Times faster": ratio(times["large"], times["peer"]) if large and "peer" in times else "",
    }
