import gzip
import lzma

import pytest

from cinetaxa.datasets import is_guide, read_guide
from cinetaxa.errors import InputError
from tests.tags.guides import guide, programme


@pytest.fixture
def read(tmp_path):
    def from_content(content, name="guide.xml"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        assert is_guide(tmp_path / name)
        return read_guide(tmp_path / name)

    return from_content


@pytest.mark.parametrize(
    ("declared", "codec"),
    [
        ("UTF-8", "utf-8-sig"),
        ("ISO-8859-1", "latin-1"),
        ("windows-1252", "cp1252"),
        ("UTF-16", "utf-16"),
        ("ISO-8859-2", "iso8859-2"),
        ("UTF-8", "cp1252"),
        ("ISO-8859-1", "utf-8"),
    ],
)
def test_the_declared_encoding_is_used(read, declared, codec):
    text = guide(programme("Cäsar"), head=f'<?xml version="1.0" encoding="{declared}"?>')
    assert read(text.encode(codec), "listings")[0].title == "Cäsar"


def test_every_field_is_read(read):
    more = """<title>Second</title><sub-title>Pilot</sub-title><date>19820625</date><keyword>rain</keyword>
        <credits><actor>Sean Young<url>http://example.org</url></actor></credits>"""
    text = guide(programme(" Tom &amp;\n Jerry", description="A <b>cat</b>.", categories=["Kids"], more=more))
    [found] = read(gzip.compress(text.encode()), "guide.xml.gz")
    assert (found.title, found.channel, found.episode) == ("Tom & Jerry", "Das Erste", "Pilot")
    assert found.other_titles == ("Second",)
    assert (found.description, found.year) == ("A cat.", "1982")
    assert (found.categories, found.people) == (("Kids", "rain"), ("Sean Young",))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("20260301200000 +0100", "2026-03-01T20:00:00+01:00"),
        ("20260301200000-0330", "2026-03-01T20:00:00-03:30"),
        ("202603012015", "2026-03-01T20:15:00+00:00"),
        ("20260701200000 BST", "2026-07-01T20:00:00+01:00"),
        ("20260301200000 -05", "2026-03-01T20:00:00-05:00"),
        ("20260301200000 -0030", "2026-03-01T20:00:00-00:30"),
        ("20260301200000 nzdt", "2026-03-01T20:00:00+13:00"),
        ("20260301200000 PST", "2026-03-01T20:00:00-08:00"),
        ("20260301200000 MST", "2026-03-01T20:00:00-07:00"),
        ("20260301200000 CST", "2026-03-01T20:00:00-06:00"),
        ("20260701200000 CDT", "2026-07-01T20:00:00-05:00"),
        ("20260701200000 ACST", "2026-07-01T20:00:00+09:30"),
        ("2026-03-01T20:00:00.000Z", "2026-03-01T20:00:00+00:00"),
        ("2026-03-01 20:00 GMT+1", "2026-03-01T20:00:00+01:00"),
        ("202603", "2026-03-01T00:00:00+00:00"),
    ],
)
def test_times(read, written, meant):
    assert read(guide(programme("A", written)))[0].start.isoformat() == meant


@pytest.mark.parametrize(
    "pack", [gzip.compress, lzma.compress, lambda xml: gzip.compress(gzip.compress(xml))]
)
def test_a_packed_guide_is_known_by_its_content(read, pack):
    assert read(pack(("\n" + guide(programme("A"))).encode()), "feed.bin")[0].title == "A"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Law & Order &amp; AT&T", "Law & Order & AT&T"),
        ("Caf&eacute;&nbsp;&x;", "Café &x;"),
        ("I <3 you<br>too", "I <3 you too"),
        ('<p>One<P class="x">two<img src=a.png>', "One two"),
        ("A\x0bB", "A B"),
        ("<![CDATA[R&B <3]]> & more", "R&B <3 & more"),
    ],
)
def test_text_pasted_from_the_web_is_kept_with_a_note(read, caplog, written, meant):
    assert read(guide(programme(written)))[0].title == meant
    assert "guide.xml" in caplog.text


def test_one_bad_start_costs_only_its_programme(read, caplog):
    assert [found.title for found in read(guide(programme("A"), programme("B", "soon")))] == ["A"]
    assert "line 3: the start 'soon' is not a time" in caplog.text


def test_showings_are_in_true_order_and_listed_once(read):
    late, early = programme("Late", "20260301193000 +0000"), programme("Early", "20260301200000 +0100")
    assert [found.title for found in read(guide(late, early, late))] == ["Early", "Late"]


def test_an_untitled_slot_is_left_out_aloud(read, caplog):
    assert [found.title for found in read(guide(programme("News"), programme(" ")))] == ["News"]
    assert "1 programme without a title, the first on line 3" in caplog.text


def test_a_doctype_is_never_opened(read, tmp_path):
    (tmp_path / "xmltv.dtd").write_text('<!ENTITY eacute "from the DTD">')
    head = f'<!DOCTYPE tv SYSTEM "{(tmp_path / "xmltv.dtd").as_uri()}">'
    assert read(guide(programme("Caf&eacute;"), head=head))[0].title == "Café"


GROWING = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "line 1: no element found"),
        (guide(programme("A"))[:-8], "line 3: unclosed token"),
        ("<html></html>", "line 1: an XMLTV guide starts with <tv>"),
        (guide(programme("A", "20261301")), "line 2: the start '20261301'"),
        (guide(programme("A", "20260301200000 IST")), "line 2: the start"),
        (guide(head='<?xml version="1.0" encoding="nonesuch"?>'), "unknown encoding"),
        (guide(programme("&x;"), head='<!DOCTYPE tv [<!ENTITY x SYSTEM "other.txt">]>'), "other files"),
        (
            guide(programme("&e9;"), head=f'<!DOCTYPE tv [<!ENTITY e0 "{"a" * 99}">{GROWING}]>'),
            "amplification",
        ),
        ("<tv>" + "<a>" * 200, "limit of 100"),
    ],
    ids=range(9),
)
def test_a_bad_guide_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_real_guide(real_data):
    programmes = read_guide(real_data / "xmltv" / "uk-tvguide.xml")
    assert len(programmes) == 2959 - 1  # one showing is listed twice
    assert "BBC One" in {found.channel for found in programmes}
