"""Finding the lines that might be kept, with array operations on whole blocks and no parsing."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cinetaxa.dumps.arrays import Positions, joined, positions, take_lines, windows
from cinetaxa.dumps.blocks import LineBlock
from cinetaxa.dumps.hashes import LITERAL, MIX, Hashes, hash_spans, hash_terms
from cinetaxa.dumps.lines import spellings, unescaped
from cinetaxa.dumps.plan import LineFilter
from cinetaxa.rdf import split_triple

_OPEN, _DOT, _QUOTE = b'<."'
_LONGEST_TAG = 20
_LOWER_CASE = np.uint64(0x2020202020202020)
_SLOT_BITS = 18
_SLOT_SHIFT = np.uint64(64 - _SLOT_BITS)


@dataclass
class CandidateLines:
    """The lines of a block that hold a wanted predicate, in order."""

    dump: int
    total: int
    """All lines of the block."""
    lines: Positions
    """Numbers within the block, from 0."""
    packed_text: pa.Buffer
    """The lines, compressed here so that the scanning threads share that work."""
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
    tails = [spelling.encode()[-9:-1] for iri in iris for spelling in spellings(iri)]
    table = np.full(1 << _SLOT_BITS, any(len(tail) < 8 for tail in tails))
    table[_slots(np.array([int.from_bytes(tail, "little") for tail in tails], np.uint64))] = True
    return table


class LineScanner:
    """Finds the lines with a wanted predicate. Predicates are numbered in the order given."""

    def __init__(self, predicates: dict[str, LineFilter]):
        self._numbers = {name.encode(): number for number, name in enumerate(predicates)}
        self._filters = list(predicates.values())
        self._hashes = hash_terms(predicates)
        self._order = self._hashes.argsort()
        self._predicate_table = _suffix_table(predicates)
        self._any_object_table = _suffix_table(
            name for name, wanted in predicates.items() if wanted.objects is None
        )
        self._object_table = _suffix_table(name for wanted in self._filters for name in wanted.objects or ())
        self._any_language = np.array([wanted.languages is None for wanted in self._filters])

    def scan(self, block: LineBlock) -> CandidateLines:
        """The block's candidates. Several threads may call this at once."""
        text = block.text
        data, words = np.frombuffer(text, np.uint8), windows(text, "<u8")
        breaks, closes = positions(text, b"\n"), positions(text, b">")
        hits = self._predicate_closes(data, words, closes)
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
        escapes = positions(text, b"\\") if b"\\" in text else rows[:0]
        hashes = _hash_iris(text, escapes, subject_end[rows] + 2, predicate_end[rows] + 1)
        predicates = self._order.take(self._hashes.searchsorted(hashes, sorter=self._order), mode="clip")
        useful = self._hashes[predicates] == hashes
        useful &= self._language_fits(data, words, dot[rows], predicates)
        useful &= self._start_fits(text, starts[rows], predicate_end[rows] + 2, predicates)
        rows, predicates = rows[useful], predicates[useful]
        objects = np.full(len(rows), LITERAL, np.uint64)
        iris = rows[is_iri[rows]]
        objects[is_iri[rows]] = _hash_iris(text, escapes, predicate_end[iris] + 2, object_end[iris] + 1)
        subjects = _hash_iris(text, escapes, starts[rows], subject_end[rows] + 1)

        columns: list[NDArray] = [lines[rows], predicates, subjects, objects]
        broken: list[tuple[int, bytes]] = []
        irregular = np.zeros(len(breaks), bool)
        irregular[lines], irregular[lines[plain]] = True, False
        odd = {int(line): text[breaks[line] + 1 : breaks[line + 1]] for line in np.flatnonzero(irregular)}
        if more := self._split_irregular(odd, broken):
            order = np.concatenate([columns[0], more[0]]).argsort(kind="stable")
            columns = [np.concatenate(pair)[order] for pair in zip(columns, more, strict=True)]
        lines, predicates, subjects, objects = columns
        kept = joined(take_lines(text, breaks, lines))
        packed = pa.compress(kept)
        return CandidateLines(
            block.dump, len(breaks) - 1, lines, packed, len(kept), predicates, subjects, objects, broken
        )

    def _predicate_closes(self, data: NDArray, words: Hashes, closes: Positions) -> Positions:
        """Which of the `closes`, the positions of all `>`, may end the predicate of a wanted line."""
        slots = _slots(words[closes - 8])
        hits = np.flatnonzero(self._predicate_table.take(slots))
        # A quarter of a dump's lines state types, and nearly all end at once in a type that nobody asks for.
        following = np.minimum(hits + 1, len(closes) - 1)
        other_type = ~self._any_object_table.take(slots[hits]) & ~self._object_table.take(slots[following])
        other_type &= (data[closes[following] + 2] == _DOT) & (following > hits)
        return hits[~other_type]

    def _language_fits(
        self, data: NDArray, words: Hashes, dots: Positions, predicates: Positions
    ) -> NDArray[np.bool_]:
        """Which lines have a wanted language, or none. `dots` are the positions of their last characters."""
        fits = np.ones(len(dots), bool)
        rows = np.flatnonzero(~self._any_language[predicates] & (data[dots] == _DOT))
        quotes = dots[rows] - 1
        moving = np.arange(len(rows))
        for _ in range(_LONGEST_TAG):
            moving = moving[data.take(quotes[moving]) != _QUOTE]
            if not len(moving):
                break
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

    def _split_irregular(self, odd: dict[int, bytes], broken: list[tuple[int, bytes]]) -> list[NDArray]:
        """The columns of `CandidateLines` for these lines, if any is wanted. Bad ones go to `broken`."""
        lines, predicates, subjects, objects = [], [], [], []
        for line, text in odd.items():
            if parts := split_triple(text):
                if (predicate := unescaped(parts[1])) in self._numbers:
                    lines.append(line)
                    predicates.append(self._numbers[predicate])
                    subjects.append(unescaped(parts[0]))
                    objects.append(unescaped(parts[2]) if parts[2].startswith((b"<", b"_:")) else b"")
            elif not text.lstrip().startswith(b"#") and any(name in text for name in self._numbers):
                broken.append((line, text))
        if not lines:
            return []
        hashed = np.where([bool(term) for term in objects], hash_terms(objects), np.uint64(LITERAL))
        return [np.array(lines, np.intp), np.array(predicates, np.intp), hash_terms(subjects), hashed]


def _hash_iris(text: bytes, escapes: Positions, starts: Positions, ends: Positions) -> Hashes:
    """The hashes of the IRIs in these spans. `escapes` are the positions of the text's backslashes."""
    hashes = hash_spans(text, starts, ends)
    if len(rows := np.flatnonzero(escapes.searchsorted(starts) < escapes.searchsorted(ends))):
        hashes[rows] = hash_terms(unescaped(text[starts[row] : ends[row]]) for row in rows)
    return hashes
