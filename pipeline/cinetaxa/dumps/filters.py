"""What a FILTER allows of each variable. Only plain tests of a term count; the others allow anything."""

import re

from cinetaxa.dumps.tokens import Group, Token, is_constant, is_variable, split

Limits = dict[tuple[str, str], frozenset[str]]
"""The allowed values, by a variable's name and the kind of test: `iris`, `languages` or `starts`."""

_PLAIN_STRING = re.compile(r"""(["'])([ !#-&(-\[\]-~]*)\1""")


def filter_limits(test: list[Token], known: dict[str, str]) -> Limits | None:
    """What an expression allows, given the IRIs of some variables. None if it then allows nothing."""
    if "||" in test:
        possible = [part for each in split(test, "||") if (part := filter_limits(each, known)) is not None]
        if not possible:
            return None
        common = set(possible[0]).intersection(*possible)
        return {key: frozenset().union(*(part[key] for part in possible)) for key in common}
    if "&&" in test:
        parts = [filter_limits(each, known) for each in split(test, "&&")]
        return None if None in parts else {key: part[key] for part in parts if part for key in part}
    match test:
        case [Group("(", inner)]:
            return filter_limits(inner, known)
        case [*left, "=" | "!=" as operator, other]:
            return _comparison_limits(left, operator, [other], known)
        case [*left, "IN", Group("(", others)]:
            return _comparison_limits(left, "=", [other for other in others if other != ","], known)
        case ["LANGMATCHES" | "STRSTARTS" as function, Group("(", [*left, ",", other])]:
            return _comparison_limits(left, function, [other], known)
    return {}


def _comparison_limits(
    left: list[Token], operator: str, others: list[Token], known: dict[str, str]
) -> Limits | None:
    """The same for one comparison of a variable, its language or its start with constants."""
    strings = [_PLAIN_STRING.fullmatch(other) if isinstance(other, str) else None for other in others]
    texts = frozenset(string[2] for string in strings if string)
    match left, operator:
        case [str(name)], "=" | "!=" if is_variable(name) and all(map(is_constant, others)):
            if name in known:
                return None if (known[name] in others) == (operator == "!=") else {}
            return {(name, "iris"): frozenset(map(str, others))} if operator == "=" else {}
        case [str(name)] | ["STR", Group("(", [str(name)])], "STRSTARTS" if all(strings):
            return {(name, "starts"): texts}
        case ["LANG", Group("(", [str(name)])], "=" | "LANGMATCHES" if all(strings) and "*" not in texts:
            tags = frozenset(map(str.lower, texts))
            return {(name, "languages"): tags | {f"{tag}-" for tag in tags if operator == "LANGMATCHES"}}
    return {}
