"""Writers for each event format, built from the published layouts and sharing no code with the readers."""

import struct
from itertools import groupby

import h5py
import hdf5plugin
import lz4.frame
import numpy as np
import zstandard
from numpy.lib.recfunctions import repack_fields

EVENT = np.dtype([("t", "<i8"), ("x", "<i8"), ("y", "<i8"), ("p", "<i8")])


def random_events(seed, count=2000, size=(120, 100), span_us=400_000):
    """Lone events and bursts along a row, with equal times, starting near 0."""
    random, rows = np.random.default_rng(seed), []
    for t in np.sort(random.integers(0, span_us, count // 3)):
        x, y, p = random.integers(size[0]), random.integers(size[1]), random.integers(2)
        steps = np.flatnonzero(random.random(32) < 0.3) if random.random() < 0.25 else [0]
        rows += [(t, x + step, y, p) for step in steps if x + step < size[0]]
    return np.array([(0, size[0] - 1, size[1] - 1, 1), *rows], EVENT)


def bursts(events, reach):
    """(t, y, p, first x, mask) for runs of events that one vector word can hold."""
    run = None
    for t, x, y, p in events.tolist():
        if run and run[:3] == [t, y, p] and run[3] + run[4].bit_length() <= x < run[3] + reach:
            run[4] |= 1 << x - run[3]
        else:
            if run:
                yield run
            run = [t, y, p, x, 1]
    if run:
        yield run


def raw(name, words, dtype, size=(120, 100), extra=""):
    header = f"% format {name};height={size[1]};width={size[0]}\n{extra}% end\n"
    return header.encode() + np.array(words, dtype).tobytes()


def evt2(events):
    words = []
    for t, x, y, p in events.tolist():
        words += [8 << 28 | t >> 6 & 0xFFFFFFF, p << 28 | (t & 63) << 22 | x << 11 | y, 0xA << 28 | 77]
    return raw("EVT2", words, "<u4")


def evt21(events, order="little"):
    pairs = []
    for t, y, p, x, mask in bursts(events, 32):
        pairs += [(0, 8 << 28 | t >> 6), (mask, p << 28 | (t & 63) << 22 | x << 11 | y)]
    return raw("EVT21", np.array(pairs)[:, :: -1 if order == "legacy" else 1], "<u4", extra=f"% endianness {order}\n")


def evt3(events):
    words, high = [0x8000], 0
    for t, y, p, x, mask in bursts(events, 32):
        words += [0x8000 | step & 0xFFF for step in range(high + 1, (t >> 12) + 1)]
        high = t >> 12
        words += [0x6000 | t & 0xFFF, y]
        vector = [0x3000 | p << 11 | x, 0x4000 | mask & 0xFFF, 0x4000 | mask >> 12 & 0xFFF, 0x5000 | mask >> 24]
        words += [0x2000 | p << 11 | x] if mask == 1 else vector
    return raw("EVT3", words, "<u2")


def dat(events, header=b"% Version 2\n% Height 100\n% Width 120\n\x0c\x08"):
    return header + b"".join(struct.pack("<II", t % 2**32, p << 28 | y << 14 | x) for t, x, y, p in events.tolist())


def atis(events):
    return b"".join(bytes([x, y]) + (p << 23 | t).to_bytes(3, "big") for t, x, y, p in events.tolist())


def dvs128(events):
    rows = [(127 - y << 8 | 127 - x << 1 | 1 - p, t, 0x8000, t) for t, x, y, p in events.tolist()]
    return b"#!AER-DAT2.0\r\n# AEChip: retina.DVS128\r\n" + np.array(rows, ">u4").tobytes()


def davis(events):
    rows = [(179 - y << 22 | 239 - x << 12 | p << 11, t, 1 << 31 | 5, t) for t, x, y, p in events.tolist()]
    return b"#!AER-DAT2.0\r\n# AEChip: davis.DAVIS240C\r\n" + np.array(rows, ">u4").tobytes()


def aedat3(events):
    data = b"#!AER-DAT3.1\r\n#Source 1: DVS128\r\n#!END-HEADER\r\n"
    for part in np.array_split(events, 9):
        body = b"".join(struct.pack("<II", x << 17 | y << 2 | p << 1 | 1, t % 2**31) for t, x, y, p in part.tolist())
        data += (
            struct.pack("<HH6I", 1, 1, 8, 4, part["t"][0] >> 31, len(part) + 1, len(part), len(part)) + body + bytes(8)
        )
        data += struct.pack("<HH6I", 7, 1, 10, 4, 0, 3, 3, 3) + bytes(range(30))
    return data


def aedat4(events, compression=1):
    pack = [bytes, lz4.frame.compress, None, zstandard.compress][compression]
    xml = b"""<dv><node name="outInfo"><node name="0"><attr key="typeIdentifier">EVTS</attr>
        <node name="info"><attr key="sizeX">120</attr><attr key="sizeY">100</attr></node></node></node></dv>"""
    header = struct.pack("<I4s5H2xiiII", 20, b"IOHE", 10, 12, 4, 0, 8, 12, compression, 4, len(xml)) + xml + b"\0"
    data = b"#!AER-DAT4.0\r\n" + struct.pack("<I", len(header)) + header
    for part in np.array_split(events, 9):
        table = struct.pack("<I4s3H2xiII", 16, b"EVTS", 6, 8, 4, 8, 4, len(part))
        table += b"".join(struct.pack("<qhhB3x", *row) for row in part.tolist())
        body = pack(struct.pack("<I", len(table)) + table)
        data += struct.pack("<iI", 0, len(body)) + body + struct.pack("<iI", 5, 3) + b"imu"
    return data


def ecf_chunk(events, mode):
    def runs(values, count_bits, layout):
        escape, out = (1 << count_bits) - 1, b""
        for value, group in groupby(values.tolist()):
            count = len(list(group))
            out += struct.pack(layout, value << count_bits | min(count, escape))
            out += struct.pack("<H", count) if count >= escape else b""
        return out

    def packed(values, s, layout):
        out = b""
        for a, b, c, d in np.pad(values, (0, -len(values) % 4), constant_values=1).reshape(-1, 4).tolist():
            out += struct.pack(layout, a << s | b % 2**s, b >> s << 2 * s | c % 4**s, c >> 2 * s << 3 * s | d)
        return out

    t, x, y, p = (events[name] for name in "txyp")
    now = int(t[0])
    data = struct.pack("<IQ", len(t) << 2 | {"A": 2, "B": 1, "C": 0}[mode], now)
    for time, group in groupby(t.tolist()):
        step, count, now = time - now, len(list(group)), time
        if step > 14:
            data, step = data + bytes(0xF0 | int(digit, 16) for digit in f"{step:x}"[::-1]), 0
        data += bytes([step << 4 | count]) if count < 15 else struct.pack("<BH", step << 4 | 15, count)
    if mode == "A":
        return data + packed(y << 12 | x << 1 | p, 8, "<3I")
    if mode == "B":
        return data + runs(y, 5, "<H") + packed(x << 1 | p, 4, "<3H")
    masks = [first << 5 | int(f"{mask >> 1:05b}"[::-1], 2) for *_, first, mask in bursts(events, 6)]
    return data + runs(y, 5, "<H") + np.array(masks, "<u2").tobytes() + runs(p, 7, "<B")


def ecf_file(path, chunks, count, chunk_events=512, geometry="120x100"):
    dtype = np.dtype({"names": list("xypt"), "formats": ["<u2", "<u2", "<i2", "<i8"], "offsets": [0, 2, 4, 8]})
    with h5py.File(path, "w") as file:
        file.attrs["geometry"] = np.bytes_(geometry)  # HDF5 itself can hang on a damaged variable-length string
        options = {"chunks": (chunk_events,), "maxshape": (None,), "compression": 0x8ECF, "allow_unknown_filter": True}
        dataset = file.create_dataset("CD/events", (count,), dtype, **options)
        for index, chunk in enumerate(chunks):
            dataset.id.write_direct_chunk((index * chunk_events,), chunk)


def ecf(path, events):
    starts = range(0, len(events), 512)
    ecf_file(path, [ecf_chunk(events[at : at + 512], "ABC"[i % 3]) for i, at in enumerate(starts)], len(events))


def dsec(path, events):
    with h5py.File(path, "w") as file:
        file["t_offset"], file["ms_to_idx"] = -1000, [0]
        for name, dtype in zip("txyp", ("u4", "u2", "u2", "u1"), strict=True):
            values = events[name] + 1000 * (name == "t")
            file.create_dataset(f"events/{name}", data=values.astype(dtype), **hdf5plugin.Blosc("zstd"))


def etram(path, events):
    with h5py.File(path, "w") as file:
        file["events/width"], file["events/height"], file["events/p"] = 120, 100, 2 * events["p"] - 1
        for name in "txy":
            file[f"events/{name}"] = events[name]


def compound(path, events):
    with h5py.File(path, "w") as file:
        file["events"] = events.astype([(name, "<u8") for name in "txyp"])


def table(events, order):
    return np.column_stack([events[name] for name in order])


def _bytes(encode, *arguments):
    return lambda path, events: path.write_bytes(encode(events, *arguments))


WRITERS = {
    "evt2.raw": _bytes(evt2),
    "evt21.raw": _bytes(evt21),
    "evt21_legacy.raw": _bytes(evt21, "legacy"),
    "evt3.raw": _bytes(evt3),
    "a_td.dat": _bytes(dat),
    "headerless.dat": _bytes(dat, b""),
    "atis.bin": _bytes(atis),
    "dvs128.aedat": _bytes(dvs128),
    "davis.aedat": _bytes(davis),
    "v3.aedat": _bytes(aedat3),
    "plain.aedat4": _bytes(aedat4, 0),
    "lz4.aedat4": _bytes(aedat4, 1),
    "zstd.aedat4": _bytes(aedat4, 3),
    "ecf.hdf5": ecf,
    "dsec.h5": dsec,
    "etram_td.h5": etram,
    "compound.h5": compound,
    "structured.npy": lambda path, events: np.save(path, repack_fields(events[["x", "y", "p", "t"]])),
    "pedro.npy": lambda path, events: np.save(path, table(events, "txyp")),
    "transposed.npy": lambda path, events: np.save(path, np.array([events[name] for name in "xytp"]).T),
    "columns.npz": lambda path, events: np.savez_compressed(path, **{name: events[name] for name in "txyp"}),
    "header.csv": lambda path, events: np.savetxt(
        path, table(events, "yxpt"), "%d", ",", header="y,x,p,t", comments=""
    ),
    "bare.txt": lambda path, events: np.savetxt(path, table(events, "xytp"), "%d"),
}
