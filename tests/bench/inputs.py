"""Makes the inputs of the benchmarks."""

import gzip
import random
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
PROGRAMS = PROJECT / "tests" / "live" / "programs"
NODE_RECORDING = PROJECT.parent / "shared" / "corpus" / "callgrind" / "node-js"
CODE_CACHE = 0x7F0000000000
SAMPLE, FINISHED_ROUND = 9, 68
PERF_RECORD = "perf record -q -N --no-bpf-event -k mono -g"


def long_runs(work: Path, scale: int = 1) -> dict[str, str]:
    """Commands of about 20 seconds, by runtime."""
    here = Path(__file__).resolve().parent
    for source in [here / "Javac.java", *PROGRAMS.glob("*.java")]:
        shutil.copy(source, work)
    subprocess.run(["javac", "Javac.java"], cwd=work, check=True)
    (work / "long.lua").write_text((PROGRAMS / "hot.lua").read_text().replace("1, 100 ", "1, 100000 "))
    return {"Node": f"node {here}/typescript.js {scale}",
            "Java": f"java Javac {800 * scale} Churn.java Hot.java Warm.java",
            "LuaJIT": "luajit long.lua"}


def unpack_typescript(work: Path) -> bool:
    """The corpus's whole recording as profile, profile.gz and map. False if it is not there."""
    recording = NODE_RECORDING.parents[1] / "bench" / "node-typescript"
    if not recording.is_dir():
        print(f"Skipped: {recording} is not there.", file=sys.stderr)
        return False
    shutil.copyfile(recording / "callgrind.out.gz", work / "profile.gz")
    for packed, name in (("callgrind.out.gz", "profile"), ("symbols.map.gz", "map")):
        (work / name).write_bytes(gzip.decompress((recording / packed).read_bytes()))
    return True


def node_recording(work: Path) -> tuple[bytes, Path]:
    """A Callgrind profile of Node and its perf map: the corpus's, or else a fresh one."""
    symbols = work / "node.map"
    if NODE_RECORDING.is_dir():
        symbols.write_bytes(gzip.decompress((NODE_RECORDING / "symbols.map.gz").read_bytes()))
        return gzip.decompress((NODE_RECORDING / "callgrind.out.gz").read_bytes()), symbols
    subprocess.run(
        ["valgrind", "-q", "--tool=callgrind", "--dump-instr=yes", "--callgrind-out-file=node.out",
         "node", "--perf-basic-prof", "--single-threaded", PROGRAMS / "hot.js"],
        cwd=work, check=True, stdout=subprocess.DEVNULL)
    profile = (work / "node.out").read_bytes()
    pid = re.findall(rb"^pid: (\d+)", profile, re.M)[0].decode()
    shutil.move(f"/tmp/perf-{pid}.map", symbols)
    return profile, symbols


def split_profile(profile: bytes) -> tuple[bytes, bytes]:
    """The header without its summary, and the body without its totals."""
    start = profile.index(b"\nob=") + 1
    header = re.sub(rb"(?m)^(summary|creator):.*\n", b"", profile[:start])
    return header, profile[start:profile.rindex(b"totals:")]


def without_definitions(body: bytes) -> bytes:
    """A real profile spells out each name only once."""
    return re.sub(rb"(?m)^([a-z]+=\(\d+\)) .*$", rb"\1", body)


def repeat_body(profile: bytes, times: int, path: Path) -> None:
    header, body = split_profile(profile)
    with path.open("wb") as out:
        out.write(header + body)
        again = without_definitions(body)
        for _ in range(times - 1):
            out.write(again)


def repeat_jit_code(profile: bytes, size: int, path: Path) -> None:
    """The profile once, then its anonymous functions over and over, up to `size` bytes."""
    header, body = split_profile(profile)
    unknown = re.findall(rb"(?m)^c?ob=(\(\d+\)) \?\?\?$", body)[0]
    blocks = []
    anonymous = False
    for block in body.split(b"\n\n"):
        if objects := re.findall(rb"(?m)^ob=(\(\d+\))", block):
            anonymous = objects[0] == unknown
        if anonymous:
            blocks.append(without_definitions(block))
    jit_code = b"\n\n".join(blocks) + b"\n\n"
    with path.open("wb") as out:
        out.write(header + body)
        for _ in range((size - len(body)) // len(jit_code)):
            out.write(jit_code)


def write_ranges(count: int, overlapping: bool, path: Path) -> None:
    """Ranges in random order: side by side, or all across the code of the tiny test profile."""
    order = list(range(count))
    random.Random(1).shuffle(order)
    with path.open("w") as out:
        for n in order:
            start = 0x483C000 - n if overlapping else CODE_CACHE + 64 * n
            end = 0x483D000 + n * 7 % count if overlapping else start + 48
            out.write(f"{start:#x} {end:#x} function_{n}\n")


def varint(value: int) -> bytes:
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    out.append(value)
    return bytes(out)


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def write_proto(samples: int, path: Path, ranges: Path) -> None:
    """Stacks of 4 to 20 frames over 50,000 locations in 5,000 functions."""
    locations = 50_000
    rng = random.Random(2)
    ids = [varint(n + 1) for n in range(locations)]
    with gzip.open(path, "wb", compresslevel=6) as out:
        out.write(field(1, field(1, 1) + field(2, 2)))
        for _ in range(samples // 1000):
            stacks = (b"".join(rng.choices(ids, k=rng.randint(4, 20))) for _ in range(1000))
            out.write(b"".join(field(2, field(1, stack) + field(2, 1)) for stack in stacks))
        out.write(field(3, field(1, 1) + field(2, CODE_CACHE) + field(3, CODE_CACHE + (1 << 24))))
        for n in range(locations):
            out.write(field(4, field(1, n + 1) + field(2, 1) + field(3, CODE_CACHE + 16 * n)))
        out.write(field(6, b"") + field(6, b"samples") + field(6, b"count"))
    ranges.write_text("".join(
        f"{CODE_CACHE + 160 * n:#x} {CODE_CACHE + 160 * (n + 1):#x} function_{n}\n"
        for n in range(locations // 10)))


def record_perf(functions: int, work: Path) -> Path:
    """Samples a JIT of many functions into perf.data and perf.txt. Returns its jitdump."""
    for old in work.glob("jit-*.dump"):
        old.unlink()
    subprocess.run(["cc", "-O1", "-fno-omit-frame-pointer", "-o", "dump_jit",
                    PROGRAMS / "dump_jit.c"], cwd=work, check=True)
    subprocess.run(["perf", "record", "-o", "perf.data", "-q", "-N", "-e", "cpu-clock", "-k", "mono", "-g",
                    "./dump_jit", str(functions), "100000"], cwd=work, check=True)
    with (work / "perf.txt").open("wb") as out:
        subprocess.run(["perf", "script", "--ns", "-i", "perf.data"], cwd=work, check=True, stdout=out)
    return next(work.glob("jit-*.dump"))


def record_node(rounds: int, options: str, work: Path) -> None:
    """Node running TypeScript, as perf.data with a jitdump."""
    script = Path(__file__).resolve().parent / "typescript.js"
    subprocess.run(f"rm -f perf.data jit-*.dump; {PERF_RECORD} {options} node --perf-prof {script} {rounds}",
                   shell=True, cwd=work, check=True)


def record_java(jitfix: Path, work: Path) -> str:
    """The Java compiler at work, with the agent's range file. Returns the path of its perf.data."""
    command = long_runs(work, 3)["Java"]
    subprocess.run(f"{jitfix} record -q --tool perf -o java -- {command}", shell=True, cwd=work, check=True)
    return "raw.java/perf.data"


def repeat_perf_data(path: Path, times: int) -> None:
    """Makes a recording longer by repeating its samples, ever later."""
    whole = path.read_bytes()
    start, length = struct.unpack_from("<QQ", whole, 40)
    records, time_offsets, at = bytearray(), [], start
    while at < start + length:
        kind, _, size = struct.unpack_from("<IHH", whole, at)
        if kind == SAMPLE:
            time_offsets.append(len(records) + 24)
        if kind in (SAMPLE, FINISHED_ROUND):
            records += whole[at:at + size]
        at += size
    stamps = [struct.unpack_from("<Q", records, offset)[0] for offset in time_offsets]
    span = max(stamps) - min(stamps) + 1
    with path.open("r+b") as out:
        out.seek(start + length)
        for repeat in range(1, times):
            for offset, stamp in zip(time_offsets, stamps):
                struct.pack_into("<Q", records, offset, stamp + repeat * span)
            out.write(records)
        end = out.truncate()
        out.seek(48)
        out.write(struct.pack("<Q", end - start) + whole[56:72] + bytes(32))


def write_v8_log(size: int, path: Path) -> None:
    """The log of a real run, repeated."""
    log = gzip.decompress(next((PROJECT / "testdata/inlining/v8-moves").glob("*.log.gz")).read_bytes())
    path.write_bytes(log * (size // len(log) + 1))


def write_oprofile_session(keys: int, directory: Path, ranges: Path) -> None:
    """Samples of a memfd whose load address has to be inferred, each at a key of its own."""
    rng = random.Random(3)
    offsets: list[int] = []
    with ranges.open("w") as out:
        start = 0
        while len(offsets) < keys:
            size = rng.randint(20, 400)
            out.write(f"{CODE_CACHE + start:#x} {CODE_CACHE + start + size:#x} f{start}\n")
            offsets += range(start, start + size, 4)
            start += size + rng.randint(8, 64)
    rng.shuffle(offsets)
    capacity = 1 << len(offsets).bit_length()
    table = struct.pack("<4sI64xII40x", b"DAE\n", 0x13, capacity, len(offsets) + 1)
    table += b"".join(struct.pack("<QII", key, 1, 0) for key in offsets)
    image = directory / "samples/current/{root}/bin/vm/{dep}/{root}/memfd:jit (deleted)"
    image.mkdir(parents=True)
    (image / "CYCLES.100000.0.all.all.all").write_bytes(table.ljust(104 + 20 * capacity, b"\0"))
