"""`make bench`: lessongrader against nbgrader and otter. docs/performance.md has the method."""

import argparse
import json
import platform
import re
import sys
import time
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from lessongrader import atomic, bundled, versions
from lessongrader.pipeline import host
from lessongrader.run.scratch import scratch_folder
from tests.benchmarks import notebooks, products, tables
from tests.benchmarks.ours import Ours
from tests.benchmarks.peers import Peers, balanced
from tests.benchmarks.tables import PEERS, Figures
from tests.benchmarks.timing import InvalidRunError

_WITH_PEERS = (*PEERS, "per-core", "mixed", "styles")
PARTS = (
    "ours",
    "cold",
    "regrade",
    "products",
    "quick",
    "one-file",
    *_WITH_PEERS,
    "scale",
    "cluster",
)
_LIGHT_CLASSES = (30, 300)


class Bench:
    """Each side is set up when a part first needs it."""

    def __init__(self, figures: Figures, peers_venv: Path, scratch: Path) -> None:
        self._figures, self._peers_venv, self._scratch = figures, peers_venv, scratch
        self._class = notebooks.write_class(scratch / "class")

    @cached_property
    def _ours(self) -> Ours:
        ours = Ours(self._class, self._scratch)
        ours.warm()
        return ours

    @cached_property
    def _peers(self) -> Peers:
        peers = Peers(self._peers_venv, self._scratch / "peers")
        self._figures["versions"] |= peers.warm(versions.libraries())
        return peers

    def measure(self, part: str) -> Figures:
        if part in PEERS:
            return self._peers.grade(part, [self._class])
        return {
            "ours": lambda: self._ours.whole_class(),
            "cold": lambda: self._ours.cold(),
            "regrade": lambda: self._ours.regrade(),
            "products": lambda: {"seconds": products.seconds(self._ours.evidence)},
            "quick": lambda: self._ours.quick(),
            "one-file": lambda: self._ours.one_file(),
            "per-core": self._per_core,
            "mixed": self._mixed,
            "styles": self._styles,
            "cluster": lambda: self._ours.cluster(),
            "scale": lambda: {str(count): self._ours.light(count) for count in _LIGHT_CLASSES},
        }[part]()

    def _faster_peer(self) -> Figures:
        measured = filter(None, map(self._figures["parts"].get, PEERS))
        unmeasured = {"peer": PEERS[0], "alone": {}}
        return min(measured, key=lambda run: run["seconds"], default=unmeasured)

    def _per_core(self) -> Figures:
        faster = self._faster_peer()
        shares = balanced(self._class, faster["alone"], host.default_jobs())
        return self._peers.grade(faster["peer"], shares)

    def _mixed(self) -> Figures:
        mixed = notebooks.write_mixed(self._scratch / "mixed")
        ours = self._ours.mixed_class(mixed)
        return {"ours": ours, **self._peers.grade(self._faster_peer()["peer"], [mixed])}

    def _styles(self) -> Figures:
        return {
            script.stem: {"plain": self._peers.plain(script), "ours": self._ours.style(script)}
            for script in notebooks.STYLES
        }


def _machine() -> str:
    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else platform.machine()}, {host.default_jobs()} cores"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS, help="parts to run")
    parser.add_argument("--keep", action="store_true", help="keep the other parts' saved figures")
    parser.add_argument("--out", type=Path, default=bundled.ROOT / "build" / "bench.json")
    parser.add_argument("--peers", type=Path, default=bundled.ROOT / ".venv-peers")
    call = parser.parse_args()
    parts = [part for part in PARTS if part in call.only]
    if set(_WITH_PEERS) & set(parts) and not (call.peers / "bin" / "otter").exists():
        parser.error(f"{call.peers} does not hold the peers; `make bench` installs them")
    if call.keep and not call.out.exists():
        parser.error(f"there are no figures in {call.out} to keep")

    figures = {"machine": _machine(), "versions": versions.libraries(), "parts": {}, "started": {}}
    if call.keep:
        figures = json.loads(call.out.read_bytes())
    call.out.parent.mkdir(parents=True, exist_ok=True)
    started, invalid = datetime.now(UTC).isoformat(timespec="seconds"), []
    with scratch_folder() as scratch:
        bench = Bench(figures, call.peers.absolute(), scratch)
        for part in parts:
            began = time.monotonic()
            try:
                figures["parts"][part], figures["started"][part] = bench.measure(part), started
            except (InvalidRunError, FileNotFoundError) as error:
                figures["parts"].pop(part, None)
                invalid.append(part)
                print(f"{part}: {error}", file=sys.stderr)
            atomic.write(call.out, json.dumps(figures, indent=1))
            print(f"{part}: ended after {time.monotonic() - began:.0f} s", file=sys.stderr)
    print(tables.markdown(figures))
    if invalid:
        print(f"Invalid, and left out: {', '.join(invalid)}", file=sys.stderr)
    return bool(invalid)


if __name__ == "__main__":
    sys.exit(main())
