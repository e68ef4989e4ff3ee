"""Legal inputs on which a careless rewriter takes quadratic time, or too much memory.

Each function writes one of a given size into a folder, and returns jitfix's arguments.
"""

import os
from pathlib import Path
from typing import Callable, Iterable

from inputs import CODE_CACHE, field

BOOT = 10**12
MEMFD = "/memfd:doublemapper (deleted)"


def write(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(line + "\n" for line in lines))


def ranges(count: int, size: int = 16) -> list[str]:
    return [f"{CODE_CACHE + n * size:#x} {CODE_CACHE + (n + 1) * size:#x} f{n}" for n in range(count)]


def at_one_address(count: int, after: str = "") -> list[str]:
    """Functions that replace each other, one each microsecond."""
    return [f"#+t {BOOT + n * 1000}\n{CODE_CACHE:#x} {CODE_CACHE + 64:#x} f{n}" + after.format(BOOT + n * 1000 + 500)
            for n in range(count)]


def sample(time: int, address: int, process: int = 77) -> str:
    return f"vm {process} {time // 10**9}.{time % 10**9:09}: 1 cpu-clock: {address:x} [unknown] (/tmp/perf-{process}.map)"


def memfd_samples(count: int) -> list[str]:
    return [f"vm 77 2.000000: 1 cpu-clock:\n\t{n * 7 % count * 4096 + 4:16x} [unknown] ({MEMFD})\n" for n in range(10 * count)]


def heap_profile(count: int) -> list[str]:
    rows = (f"1: 1 [1: 1] @ {CODE_CACHE + 16 * n + 2:#x}" for n in range(count))
    return ["heap profile: 1: 1 [1: 1] @ heapprofile", *rows, "MAPPED_LIBRARIES:", "400000-401000 r-xp 0 00:00 1 /bin/vm"]


def sparse_events(count: int, work: Path) -> str:
    """Callgrind functions that are split, with 256 events"""
    write(work / "symbols", ranges(2 * count))
    starts = (CODE_CACHE + 32 * n for n in range(count))
    write(work / "profile", ["positions: instr", "events: " + " ".join(f"E{n}" for n in range(256)),
                             *(f"fn={start:#x}\n{start:#x} 1\n+16 1" for start in starts)])
    return "profile -s symbols"


def one_entry(count: int, work: Path) -> str:
    """Callgrind functions and symbols with one entry"""
    write(work / "symbols", at_one_address(count))
    write(work / "profile", ["positions: instr", "events: Ir", *(f"fn={CODE_CACHE:#x}'g{n}\n{CODE_CACHE:#x} 1" for n in range(count))])
    return "profile -s symbols"


def unloads(count: int, work: Path) -> str:
    """Samples between an unload and the next load"""
    write(work / "symbols", at_one_address(count, f"\n#+t {{}}\n#+u {CODE_CACHE:#x}"))
    write(work / "profile", (sample(BOOT + n * 1000 + 600, CODE_CACHE) for n in range(count)))
    return "profile -s symbols"


def nested(count: int, work: Path) -> str:
    """Symbols that lie inside each other"""
    write(work / "symbols", (f"{CODE_CACHE + n:#x} {CODE_CACHE + 2 * count - n:#x} f{n}" for n in range(count)))
    write(work / "profile", (f"main;{CODE_CACHE + n:#x} 1" for n in range(count)))
    return "profile -s symbols"


def processes(count: int, work: Path) -> str:
    """Processes with code at the same addresses"""
    ids = range(5_000_000, 5_000_000 + count)
    for process in ids:
        write(work / f"jit-{process}.ranges", (f"{line}_{process}" for line in ranges(20)))
    write(work / "profile", (sample(BOOT, CODE_CACHE + 16 * n, process) for process in ids for n in range(20)))
    return "profile"


def memfd_events(count: int, work: Path) -> str:
    """Mappings of a memfd, in perf's text"""
    write(work / "symbols", ranges(count, 4096))
    events = (f"vm 77 1.000000: PERF_RECORD_MMAP2 77/77: [{CODE_CACHE + n * 4096:#x}(0x1000) @ {n * 4096:#x} 00:01 5 0]: r-xs {MEMFD}"
              for n in range(count))
    write(work / "profile", [*events, *memfd_samples(count)])
    return "profile -s symbols"


def memfd_maps(count: int, work: Path) -> str:
    """The same in `--maps`"""
    write(work / "symbols", ranges(count, 4096))
    write(work / "maps", (f"{CODE_CACHE + n * 4096:x}-{CODE_CACHE + (n + 1) * 4096:x} r-xs {n * 4096:x} 00:01 5 {MEMFD}" for n in range(count)))
    write(work / "profile", memfd_samples(count))
    return "profile -s symbols --maps maps"


def timed_location(count: int, work: Path) -> str:
    """Functions at one pprof location, by time"""
    write(work / "symbols", at_one_address(count))
    samples = (field(2, field(1, 1) + field(2, 1) + field(3, field(1, 1) + field(3, BOOT + n * 1000 + 5))) for n in range(count))
    (work / "profile").write_bytes(b"".join([field(1, field(1, 1)), *samples, field(4, field(1, 1) + field(3, CODE_CACHE)),
                                             field(6, b""), field(6, b"timestamp_ns")]))
    return "profile -s symbols"


def heap_functions(count: int, work: Path) -> str:
    """Functions in a heap profile"""
    write(work / "symbols", ranges(count))
    write(work / "profile", heap_profile(count))
    return "profile -s symbols"


def heap_batch(count: int, work: Path) -> str:
    """Tiny heap profiles in a batch"""
    write(work / "symbols", ranges(3))
    for n in range(count):
        write(work / f"p{n}", heap_profile(3))
    return "p* -s symbols"


def own_symbols(count: int, work: Path) -> str:
    """Profiles with 20,000 symbols each"""
    write(work / "symbols", ranges(20_000))
    for process in range(5_000_000, 5_000_000 + count):
        write(work / f"p.{process}", [f"main;{CODE_CACHE:#x} 1"])
        os.link(work / "symbols", work / f"jit-{process}.ranges")
    return "p.*"


def found_symbols(count: int, work: Path) -> str:
    """Tiny profiles in a batch, each with its symbols beside it"""
    for process in range(5_000_000, 5_000_000 + count):
        write(work / f"p.{process}", [f"main;{CODE_CACHE:#x} 1"])
        write(work / f"jit-{process}.ranges", ranges(3))
    return "p.*"


def other_processes(count: int, work: Path) -> str:
    """Symbol files of other processes, at the same addresses"""
    processes(count, work)
    write(work / "profile", (sample(BOOT + n, CODE_CACHE + 16 * (n % 20), 5_000_000) for n in range(10 * count)))
    return "profile $(printf -- '-s %s ' jit-*)"


def symbol_folder(count: int, work: Path) -> str:
    """Profiles, and as many files in a folder of symbols"""
    (work / "symbols").mkdir()
    for n, line in enumerate(ranges(count)):
        write(work / "symbols" / str(n), [line])
        write(work / f"p{n}", [f"main;{CODE_CACHE:#x} 1"])
    return "p* -s symbols"


def long_line(count: int, work: Path) -> str:
    """Addresses in one line of text"""
    write(work / "symbols", ranges(count))
    write(work / "text", [" ".join(f"[{CODE_CACHE + 16 * n:#x}]," for n in range(count))])
    return "text --format text -s symbols"


def heaptrack_stack(count: int, work: Path) -> str:
    """Frames in one stack of heaptrack, each of which allocates"""
    write(work / "symbols", ranges(count))
    write(work / "profile", ["v 10400 3", *(f"i {CODE_CACHE + 16 * n:x} 0\nt {n + 1:x} {n:x}\na 8 {n + 1:x}\n+ {n:x}" for n in range(count))])
    return "profile -s symbols"


def stable_files(count: int, work: Path) -> str:
    """Files of one name, with `--stable-names`"""
    write(work / "symbols", (line.replace(" f", " JS:*run /src/") + "/index.js:1:1" for line in ranges(count)))
    return "-s symbols --stable-names --emit-elf out"


SHAPES: list[tuple[Callable[[int, Path], str], int]] = [
    (sparse_events, 80_000), (one_entry, 20_000), (unloads, 20_000), (nested, 20_000), (processes, 2_000),
    (memfd_events, 12_000), (memfd_maps, 8_000), (timed_location, 40_000), (heap_functions, 80_000),
    (heap_batch, 1_600), (own_symbols, 120), (found_symbols, 2_000), (other_processes, 2_000),
    (symbol_folder, 800), (long_line, 100_000),
    (heaptrack_stack, 100_000), (stable_files, 50_000),
]
