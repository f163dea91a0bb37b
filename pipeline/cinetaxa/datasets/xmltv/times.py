"""The start times of XMLTV, in the format's own notation and in those that grabbers use."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone

_ISO = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)[T ](\d\d):?(\d\d)(?::?(\d\d)(?:\.\d+)?)?")
_TIME = re.compile(
    r"(\d{4}(?:\d\d){0,5}) *(?:(?:GMT|UTC)?([+-])(\d\d?)(?::?([0-5]\d))?(?: +\(?[A-Z]+\)?)?|([A-Z]+))?"
)
# By hours east of UTC. CST and AST are the American zones, as in the guides that write them. IST is left out,
# since guides from India, Ireland and Israel all use it.
_ZONE_NAMES = {
    -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "MST PDT", -6: "CST MDT", -5: "EST CDT", -4: "AST EDT",
    -3.5: "NST", -3: "ADT BRT ART", -2.5: "NDT", 0: "Z UT UTC GMT WET", 1: "BST WEST CET MET MEZ WAT",
    2: "CEST MEST MESZ EET SAST CAT", 3: "EEST MSK TRT EAT IDT", 5: "PKT", 7: "ICT WIB",
    8: "HKT SGT PHT AWST", 9: "JST KST", 9.5: "ACST", 10: "AEST", 10.5: "ACDT", 11: "AEDT",
    12: "NZST", 13: "NZDT",
}  # fmt: skip
_ZONES = {name: hours for hours, names in _ZONE_NAMES.items() for name in names.split()}


def parse_time(text: str) -> datetime | None:
    """Parse `YYYYMMDDhhmmss`, a beginning of it or an ISO time, then a zone. No zone means UTC."""
    text = text.strip().upper()
    if iso := _ISO.match(text):
        text = "".join(iso.groups("")) + text[iso.end() :]
    if found := _TIME.fullmatch(text):
        digits, sign, hours, minutes, zone = found.groups("")
        digits += "00000101000000"[len(digits) :]
        with suppress(ValueError, KeyError):
            ahead = timedelta(hours=int(hours) if hours else _ZONES[zone or "UTC"], minutes=int(minutes or 0))
            start = datetime.fromisoformat(f"{digits[:8]}T{digits[8:]}")
            return start.replace(tzinfo=timezone(-ahead if sign == "-" else ahead))
    return None
