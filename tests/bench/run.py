#!/usr/bin/env python3
"""Times jitfix beside its peers, and prints the table of README.md.

Usage: run.py JITFIX [BENCHMARK...]
"""

import math
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import inputs
import shapes

AWK_SCRIPT = Path(__file__).resolve().parent / "rename.awk"
TINY_PROFILE = inputs.PROJECT / "testdata" / "callgrind" / "tiny-instr" / "callgrind.out.gz"
SCALES = (1, 10)
RECORDING_PAIRS = {"Java": 40, "Node": 20, "LuaJIT": 6}  # More where times vary more.


@dataclass
class Measure:
    seconds: float
    megabytes: float


@dataclass
class Bench:
    jitfix: Path
    work: Path
    scale: int

    def measure(self, command: str, runs: int) -> Measure:
        """The fastest of some runs of a shell command, and the most memory that any took."""
        times, peaks = [], []
        for _ in range(runs):
            subprocess.run("rm -rf out out.* raw.out jitted-*; sync", shell=True, cwd=self.work, check=True)
            started = time.perf_counter()
            done = subprocess.run(["/usr/bin/time", "-f", "%M", "sh", "-c", command], cwd=self.work,
                                  capture_output=True, text=True, check=False)
            times.append(time.perf_counter() - started)
            if done.returncode != 0:
                sys.exit(f"{command} failed:\n{done.stderr}")
            peaks.append(int(done.stderr.split()[-1]) / 1024)
        return Measure(min(times), max(peaks))

    def compare(self, title: str, arguments: str, peer: str = "", pipe: str = "") -> None:
        own = self.measure(f"{pipe} {self.jitfix} -q {arguments} -o out", 7 if self.scale == 1 else 3)
        row = f"| {title} | {self.scale} × | {own.seconds:.2f} s | {own.megabytes:.0f} MB |"
        if peer:
            other = self.measure(peer, 3 if self.scale == 1 else 1)
            name = next(word for word in peer.split() if "=" not in word)
            row += (f" {name} | {other.seconds:.2f} s | {other.megabytes:.0f} MB |"
                    f" {other.seconds / own.seconds:.1f} × |")
        print(row if peer else row + " | | | |", flush=True)


def typescript(bench: Bench) -> None:
    if bench.scale > 1 or not inputs.unpack_typescript(bench.work):
        return
    bench.compare("Callgrind, Node running TypeScript", "profile -s map",
                  f"mawk -f {AWK_SCRIPT} map profile > out")
    bench.compare("the same from gzip to gzip", "profile.gz -s map", "gzip -dc profile.gz > out")


def callgrind(bench: Bench) -> None:
    profile, symbols = inputs.node_recording(bench.work)
    path = bench.work / "profile"
    awk = f"mawk -f {AWK_SCRIPT} {symbols} profile > out"
    inputs.repeat_body(profile, 24 * bench.scale, path)
    bench.compare("Callgrind, Node", f"profile -s {symbols}", awk)
    bench.compare("the same from a pipe", f"- -s {symbols}", pipe="cat profile |")
    inputs.repeat_jit_code(profile, path.stat().st_size, path)
    bench.compare("Callgrind, nearly all JIT code", f"profile -s {symbols}", awk)
    bench.compare("the same from a pipe", f"- -s {symbols}", pipe="cat profile |")


def ranges(bench: Bench) -> None:
    for title, overlapping in (("in random order", False), ("that all overlap", True)):
        inputs.write_ranges(1_000_000 * bench.scale, overlapping, bench.work / "ranges")
        bench.compare(f"1,000,000 ranges {title}", f"{TINY_PROFILE} -s ranges",
                      "LC_ALL=C sort --parallel=1 ranges > out")


def pprof(bench: Bench) -> None:
    profile = bench.work / "profile.pb.gz"
    inputs.write_proto(1_000_000 * bench.scale, profile, bench.work / "ranges")
    # pprof takes a path that does not exist for a host name.
    assert profile.is_file() and profile.is_absolute()
    bench.compare("pprof, 1,000,000 samples", f"{profile} -s ranges",
                  f"go tool pprof -proto -symbolize=none {profile} > out")


def perf(bench: Bench) -> None:
    def compare(title: str, path: str, peer: str) -> None:
        bench.compare(f"perf.data, {title} ({(bench.work / path).stat().st_size / 1e6:,.0f} MB)", path, peer)

    inject = f"perf --buildid-dir {bench.work}/out.cache inject --jit -i perf.data -o out"
    if bench.scale > 1:
        return
    inputs.record_node(2, "", bench.work)
    compare("Node running TypeScript", "perf.data", inject)
    compare("the same", "perf.data", "cp perf.data out")
    inputs.repeat_perf_data(bench.work / "perf.data", 10)
    compare("its samples ten times", "perf.data", "cp perf.data out")
    inputs.record_node(1, "--call-graph dwarf -F 800", bench.work)
    compare("Node, `--call-graph dwarf`", "perf.data", inject)
    java = inputs.record_java(bench.jitfix, bench.work)
    compare("Java running javac", java, f"perf inject -i {java} -o out")
    dump = inputs.record_perf(20_000, bench.work)
    compare("a test JIT with 20,000 functions", "perf.data", inject)
    bench.compare("the same as text", f"perf.txt -s {dump}")


def v8(bench: Bench) -> None:
    if bench.scale == 1:
        inputs.write_v8_log(200_000_000, bench.work / "log")
        bench.compare("V8's log, 200 MB", f"{TINY_PROFILE} -s log", "mawk -F, '{n += NF}' log")


def oprofile(bench: Bench) -> None:
    inputs.write_oprofile_session(1_000_000 * bench.scale, bench.work / "session", bench.work / "ranges")
    bench.compare("OProfile, 1,000,000 keys, base inferred", "session -s ranges --min-coverage 100")


BENCHMARKS: dict[str, tuple[Callable[[Bench], None], str]] = {
    "typescript": (typescript, "mawk"),
    "callgrind": (callgrind, "mawk"),
    "ranges": (ranges, "sort"),
    "pprof": (pprof, "go"),
    "perf": (perf, "perf"),
    "v8": (v8, "mawk"),
    "oprofile": (oprofile, "sh"),
}


def print_growth(jitfix: Path) -> None:
    print("\n| Shape | Size | Time | At a tenth of the size | Factor | Memory |")
    print("|---|--:|--:|--:|--:|--:|")
    for write, size in shapes.SHAPES:
        measures = []
        for count in (size // 10, size):
            with tempfile.TemporaryDirectory(prefix="jitfix-bench-") as work:
                arguments = write(count, Path(work))
                measures.append(Bench(jitfix, Path(work), 1).measure(f"{jitfix} -q {arguments}", 3))
        small, large = measures
        print(f"| {write.__doc__} | {size:,} | {large.seconds:.2f} s | {small.seconds:.2f} s |"
              f" {large.seconds / small.seconds:.1f} | {large.megabytes:.0f} MB |", flush=True)


def median_and_range(seconds: list[float]) -> str:
    return f"{statistics.median(seconds):.1f} s ({min(seconds):.1f} to {max(seconds):.1f})"


def added_percent(bare: list[float], whole: list[float]) -> str:
    """The geometric mean over the pairs, and its 95 % confidence interval."""
    logs = [math.log(one / other) for one, other in zip(whole, bare)]
    student_t = 1.96 + 2.8 / (len(logs) - 1)  # Within 2 % from six pairs on.
    mean, margin = statistics.mean(logs), student_t * statistics.stdev(logs) / math.sqrt(len(logs))
    low, middle, high = (100 * math.expm1(mean + side * margin) for side in (-1, 0, 1))
    return f"{middle:.1f} % ({low:.1f} to {high:.1f})"


def print_recording_cost(jitfix: Path) -> None:
    """Runs differ by more than `record` adds, so this takes many pairs, in changing order."""
    print("\n| Runtime | `perf record -k mono -g` | `jitfix record --tool perf` | It adds |")
    print("|---|--:|--:|--:|")
    recorders = (inputs.PERF_RECORD, f"{jitfix} record --tool perf")
    with tempfile.TemporaryDirectory(prefix="jitfix-bench-") as work:
        bench = Bench(jitfix, Path(work), 1)
        for runtime, command in inputs.long_runs(bench.work).items():
            seconds: dict[str, list[float]] = {recorder: [] for recorder in recorders}
            for pair in range(RECORDING_PAIRS[runtime]):
                for recorder in reversed(recorders) if pair % 2 else recorders:
                    seconds[recorder].append(bench.measure(f"{recorder} -o out -- {command}", 1).seconds)
            bare, whole = seconds.values()
            print(f"| {runtime} | {median_and_range(bare)} | {median_and_range(whole)} |"
                  f" {added_percent(bare, whole)} |", flush=True)


def main(arguments: list[str]) -> None:
    if not arguments or not set(arguments[1:]) <= {*BENCHMARKS, "growth", "record"}:
        sys.exit(f"{__doc__}\nBenchmarks: {' '.join(BENCHMARKS)} growth record")
    jitfix, names = Path(arguments[0]).resolve(), arguments[1:] or [*BENCHMARKS, "growth", "record"]
    print("| Work | Size | jitfix | Memory | Peer | Its time | Its memory | jitfix is faster by |")
    print("|---|--:|--:|--:|---|--:|--:|--:|")
    for name in filter(BENCHMARKS.get, names):
        run, peer = BENCHMARKS[name]
        if not shutil.which(peer):
            sys.exit(f"the {name} benchmark needs {peer}")
        for scale in SCALES:
            with tempfile.TemporaryDirectory(prefix="jitfix-bench-") as work:
                run(Bench(jitfix, Path(work).resolve(), scale))
    if "growth" in names:
        print_growth(jitfix)
    if "record" in names:
        print_recording_cost(jitfix)


if __name__ == "__main__":
    main(sys.argv[1:])
