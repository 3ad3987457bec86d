"""The figures as Markdown, for docs/performance.md. Parts that were not run are left out."""

from collections.abc import Iterator, Sequence
from statistics import mean
from typing import Any

Figures = dict[str, Any]
Row = Sequence[str]

PEERS = ("nbgrader", "otter")


def _class(parts: Figures) -> Iterator[Row]:
    ours = parts.get("ours")
    if ours:
        memory = f"{max(ours['private_mb'].values())} MB private"
        yield "lessongrader", f"{ours['seconds']:.1f}", "", memory
    for run in filter(None, map(parts.get, (*PEERS, "per-core"))):
        how = "as it ships" if run is not parts.get("per-core") else "one process per core"
        ratio = f"{run['seconds'] / ours['seconds']:.1f}x" if ours else ""
        memory = f"{run['largest_mb']} MB resident"
        yield f"{run['peer']}, {how}", f"{run['seconds']:.1f}", ratio, memory


def _mixed(parts: Figures) -> Iterator[Row]:
    if run := parts.get("mixed"):
        yield "lessongrader", f"{run['ours']:.1f}", ""
        ratio = f"{run['seconds'] / run['ours']:.1f}x"
        yield f"{run['peer']}, as it ships", f"{run['seconds']:.1f}", ratio


def _styles(parts: Figures) -> Iterator[Row]:
    for name, run in parts.get("styles", {}).items():
        share = f"{run['ours'] / run['plain']:.2f}"
        yield name.replace("_", " "), f"{run['plain']:.1f}", f"{run['ours']:.1f}", share


def _cold(parts: Figures) -> Iterator[Row]:
    for name, ours in parts.get("cold", {}).get("alone", {}).items():
        theirs = {peer: parts[peer]["alone"][name] for peer in PEERS if peer in parts}
        shown = [f"{theirs[peer]:.1f}" if peer in theirs else "" for peer in PEERS]
        ratio = f"{min(theirs.values()) / ours:.1f}x" if theirs else ""
        yield name.removesuffix("-reference"), f"{ours:.1f}", *shown, ratio


def _stages(parts: Figures) -> Iterator[Row]:
    each = list(parts.get("ours", {}).get("stages", {}).values())
    if not each:
        return
    stages = {name: [one.get(name, 0) for one in each] for seconds in each for name in seconds}
    stages["own cost: all but run"] = [sum(one.values()) - one["run"] for one in each]
    for name, values in stages.items():
        yield name, f"{mean(values):.2f}", f"{max(values):.2f}", f"{sum(values):.1f}"


def _others(parts: Figures) -> Iterator[Row]:
    if "products" in parts:
        yield "the class's matrix products, on one core", f"{parts['products']['seconds']:.1f}"
    if "regrade" in parts:
        yield "a regrade from the cache, for each submission", f"{parts['regrade']['each']:.2f}"
    if one := parts.get("one-file"):
        yield "`grade` of a NumPy exercise, cold", f"{one['cold']:.2f}"
        least, most = min(one["cached"].values()), max(one["cached"].values())
        yield "`grade` of one of the class's references, cached", f"{least:.2f} to {most:.2f}"
        for name, added in one["saves"].items():
            yield f"a save of `{name}` under `--watch`, beyond its own code", f"{added:.2f}"
    for word, seconds in parts.get("quick", {}).items():
        yield f"`lessongrader {word}`", f"{seconds:.2f}"


def _scale(parts: Figures) -> Iterator[Row]:
    for count, run in parts.get("scale", {}).items():
        yield count, f"{run['each']:.2f}", f"{run['each_once_started']:.2f}", str(run["parents_mb"])


def _cluster(parts: Figures) -> Iterator[Row]:
    if run := parts.get("cluster"):
        added = run["cluster"] / run["local"] - 1
        yield f"{run['local']:.1f}", f"{run['cluster']:.1f}", f"{added:+.0%}"


_TABLES = {
    _class: ("the class", "seconds", "ours is faster by", "largest worker"),
    _mixed: ("the mixed class", "seconds", "ours is faster by"),
    _styles: ("one script, cold (s)", "plain Python", "`grade`", "share"),
    _cold: ("one submission, cold (s)", "lessongrader", *PEERS, "against the faster"),
    _stages: ("stage (s)", "mean", "longest", "the class"),
    _others: ("also", "seconds"),
    _scale: ("light submissions", "seconds each", "without the start", "parents (MB)"),
    _cluster: ("the class, locally (s)", "on two loopback workers (s)", "added"),
}


def markdown(figures: Figures) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in figures["versions"].items())
    blocks = [f"{figures['machine']}. {versions}."]
    if len(set(figures["started"].values())) > 1:
        blocks.append("The parts were not all measured in one run.")
    for rows_of, header in _TABLES.items():
        if rows := list(rows_of(figures["parts"])):
            lines = (header, ["---"] * len(header), *rows)
            blocks.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
    return "\n\n".join(blocks)
