"""Finding the lines that might be kept, with array operations on whole blocks and no parsing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from cinetaxa.dumps.blocks import LineBlock
from cinetaxa.dumps.hashes import (
    LITERAL,
    MIX,
    Hashes,
    Positions,
    hash_spans,
    hash_terms,
    is_member,
    word_view,
)
from cinetaxa.dumps.lines import split_triple, unescaped
from cinetaxa.dumps.plan import LineFilter
from cinetaxa.parallel import map_on_threads

_NEWLINE, _OPEN, _CLOSE, _DOT, _QUOTE = b'\n<>."'
_THREADS = 2
_LONGEST_TAG = 20
_LOWER_CASE = np.uint64(0x2020202020202020)
_SLOT_BITS = 18
_SLOT_SHIFT = np.uint64(64 - _SLOT_BITS)


@dataclass
class CandidateLines:
    """The lines of a block that hold a wanted predicate, in order."""

    total: int
    """All lines of the block."""
    lines: Positions
    """Numbers within the block, from 0."""
    packed_text: bytes
    """The lines, deflated here so that the scanning threads share that work."""
    text_bytes: int
    predicates: Positions
    subjects: Hashes
    objects: Hashes
    broken: list[tuple[int, bytes]]
    """Lines that hold a wanted predicate but not the outline of a triple."""


def _slots(tails: Hashes) -> Positions:
    return ((tails * MIX) >> _SLOT_SHIFT).view(np.intp)


def _suffix_table(iris: Iterable[str]) -> NDArray[np.bool_]:
    """A hash table of the IRIs' last eight bytes. Like a Bloom filter, it has only false positives."""
    tails = [iri.encode()[-9:-1] for iri in iris]
    table = np.full(1 << _SLOT_BITS, any(len(tail) < 8 for tail in tails))
    table[_slots(np.array([int.from_bytes(tail, "little") for tail in tails], np.uint64))] = True
    return table


class LineScanner:
    """Finds the lines with a wanted predicate. Predicates are numbered in the order given."""

    def __init__(self, predicates: dict[str, LineFilter]):
        self._numbers = {name.encode(): number for number, name in enumerate(predicates)}
        self._filters = list(predicates.values())
        hashes = hash_terms(predicates)
        self._order = hashes.argsort()
        self._hashes = hashes[self._order]
        self._predicate_table = _suffix_table(predicates)
        self._any_object_table = _suffix_table(
            name for name, wanted in predicates.items() if wanted.objects is None
        )
        self._object_table = _suffix_table(name for wanted in self._filters for name in wanted.objects or ())
        self._objects = [None if w.objects is None else np.sort(hash_terms(w.objects)) for w in self._filters]
        self._fixed = np.array([wanted.objects is not None for wanted in self._filters])
        self._any_language = np.array([wanted.languages is None for wanted in self._filters])

    def scan(self, blocks: Iterable[LineBlock]) -> Iterator[tuple[int, CandidateLines]]:
        """Yield each block's dump number and candidates, in order. Two threads keep up with decompression."""
        return map_on_threads(
            lambda block: (block.dump, self._scan(block.text)), blocks, threads=_THREADS, ahead=2 * _THREADS
        )

    def _scan(self, text: bytes) -> CandidateLines:
        data, words = np.frombuffer(text, np.uint8), word_view(text)
        breaks = np.flatnonzero(data == _NEWLINE)
        closes = np.flatnonzero(data == _CLOSE)
        slots = _slots(words[closes - 8])
        hits = np.flatnonzero(self._predicate_table.take(slots))
        # A quarter of a dump's lines state types, and nearly all end at once in a type that nobody asks for.
        following = np.minimum(hits + 1, len(closes) - 1)
        other_type = ~self._any_object_table.take(slots[hits]) & ~self._object_table.take(slots[following])
        other_type &= (data[closes[following] + 2] == _DOT) & (following > hits)
        hits = hits[~other_type]
        lines = breaks.searchsorted(closes[hits]) - 1
        starts, ends = breaks[lines] + 1, breaks[lines + 1]

        # Nearly every line is `<s> <p> o .` with single separators. The others are taken apart one by one.
        before, subject_end, predicate_end, object_end = (
            closes.take(hits + step, mode="clip") for step in range(-2, 2)
        )
        dot = ends - 1 - (data[ends - 1] == ord("\r"))
        is_iri = data[predicate_end + 2] == _OPEN
        plain = (
            ((before < starts) | (hits == 1))
            & (hits > 0)
            & (subject_end > starts)
            & (data[starts] == _OPEN)
            & (data[subject_end + 2] == _OPEN)
            & (data[predicate_end + 1] <= ord(" "))
            & np.where(
                is_iri, (object_end + 2 == dot) & (data[dot] == _DOT), data[predicate_end + 2] == _QUOTE
            )
        )
        rows = np.flatnonzero(plain)
        hashes = hash_spans(words, subject_end[rows] + 2, predicate_end[rows] + 1)
        predicates = self._order.take(self._hashes.searchsorted(hashes), mode="clip")
        useful = is_member(hashes, self._hashes) & self._language_fits(data, words, dot[rows], predicates)
        useful &= self._start_fits(text, starts[rows], predicate_end[rows] + 2, predicates)
        rows, predicates = rows[useful], predicates[useful]
        objects = np.full(len(rows), LITERAL, np.uint64)
        iris = rows[is_iri[rows]]
        objects[is_iri[rows]] = _hash_iris(text, words, predicate_end[iris] + 2, object_end[iris] + 1)
        useful = self._object_fits(predicates, objects)
        rows, predicates, objects = rows[useful], predicates[useful], objects[useful]
        subjects = _hash_iris(text, words, starts[rows], subject_end[rows] + 1)

        columns: list[NDArray] = [lines[rows], predicates, subjects, objects]
        broken: list[tuple[int, bytes]] = []
        if not plain.all():
            odd = sorted(set(lines[~plain].tolist()) - set(lines[plain].tolist()))
            more = self._split_irregular(
                [(line, text[breaks[line] + 1 : breaks[line + 1]]) for line in odd], broken
            )
            order = np.concatenate([columns[0], more[0]]).argsort()
            columns = [np.concatenate(pair)[order] for pair in zip(columns, more, strict=True)]
        lines, predicates, subjects, objects = columns
        kept = gather(text, breaks, lines)
        packed = isal_zlib.compress(kept, 0)
        return CandidateLines(
            len(breaks) - 1, lines, packed, len(kept), predicates, subjects, objects, broken
        )

    def _language_fits(
        self, data: NDArray, words: Hashes, dots: Positions, predicates: Positions
    ) -> NDArray[np.bool_]:
        """Which lines have a wanted language, or none. `dots` are the positions of their last characters."""
        fits = np.ones(len(dots), bool)
        rows = np.flatnonzero(~self._any_language[predicates] & (data[dots] == _DOT))
        quotes = dots[rows] - 1
        moving = np.arange(len(rows))
        for _ in range(_LONGEST_TAG):
            moving = moving[data[quotes[moving]] != _QUOTE]
            quotes[moving] -= 1
        tagged = words[quotes].astype(np.uint16) == int.from_bytes(b'"@', "little")
        rows, starts = rows[tagged], quotes[tagged] + 2
        tags, owners = words[starts] | _LOWER_CASE, predicates[rows]
        fits[rows] = False
        for number, wanted in enumerate(self._filters):
            for tag in filter(None, wanted.languages or ()):
                head = tag.encode()[:8]
                same = tags & np.uint64(256 ** len(head) - 1) == int.from_bytes(head, "little")
                found = np.flatnonzero(same & (owners == number))
                if not tag.endswith("-"):
                    following = data.take(starts[found] + len(tag), mode="clip")
                    found = found[(following <= ord(" ")) | (following == _DOT)]
                fits[rows[found]] = True
        return fits

    def _start_fits(
        self, text: bytes, subjects: Positions, objects: Positions, predicates: Positions
    ) -> NDArray[np.bool_]:
        """Which lines have terms that start as wanted, given the positions of their opening marks."""
        fits = np.ones(len(predicates), bool)
        for number, wanted in enumerate(self._filters):
            for allowed, marks in (wanted.subject_starts, subjects), (wanted.object_starts, objects):
                if allowed is not None:
                    rows, starts = np.flatnonzero(predicates == number), tuple(map(str.encode, allowed))
                    fits[rows] &= np.array(
                        [text.startswith(starts, at + 1) for at in marks[rows].tolist()], bool
                    )
        return fits

    def _object_fits(self, predicates: Positions, objects: Hashes) -> NDArray[np.bool_]:
        fits = ~self._fixed[predicates]
        for number, allowed in enumerate(self._objects):
            if allowed is not None:
                rows = np.flatnonzero(predicates == number)
                fits[rows] = is_member(objects[rows], allowed)
        return fits

    def _split_irregular(
        self, odd: list[tuple[int, bytes]], broken: list[tuple[int, bytes]]
    ) -> list[NDArray]:
        lines, predicates, subjects, objects = [], [], [], []
        for line, text in odd:
            if parts := split_triple(text):
                if parts[1] in self._numbers:
                    lines.append(line)
                    predicates.append(self._numbers[parts[1]])
                    subjects.append(unescaped(parts[0]))
                    objects.append(unescaped(parts[2]) if parts[2].startswith((b"<", b"_:")) else b"")
            elif not text.lstrip().startswith(b"#") and any(name in text for name in self._numbers):
                broken.append((line, text))
        hashed = np.where([bool(term) for term in objects], hash_terms(objects), np.uint64(LITERAL))
        return [np.array(lines, np.intp), np.array(predicates, np.intp), hash_terms(subjects), hashed]


def _hash_iris(text: bytes, words: Hashes, starts: Positions, ends: Positions) -> Hashes:
    hashes = hash_spans(words, starts, ends)
    if len(starts) and b"\\" in text:
        slashes = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\\"))
        rows = np.flatnonzero(slashes.searchsorted(starts) < slashes.searchsorted(ends))
        hashes[rows] = hash_terms(unescaped(text[starts[row] : ends[row]]) for row in rows)
    return hashes


def gather(text: bytes, breaks: Positions, lines: Positions) -> bytes:
    """The text of these lines, which follow these `breaks`. Consecutive lines are copied in one piece."""
    firsts = lines[np.diff(lines, prepend=-2) > 1]
    lasts = lines[np.diff(lines, append=len(breaks) + 2) > 1]
    runs = map(slice, (breaks[firsts] + 1).tolist(), (breaks[lasts + 1] + 1).tolist())
    return b"".join(map(text.__getitem__, runs))
