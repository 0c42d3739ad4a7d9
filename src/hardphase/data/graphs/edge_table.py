"""Which columns of an edge list hold the ends and the weights, in a file or a DataFrame."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hardphase.data.graphs.network import Network
from hardphase.data.graphs.reading import Reading, labels_of, roles_played, with_sides
from hardphase.data.notes import listed, shown
from hardphase.data.words import counts_up, is_missing, is_number, key_of, names_ids, whole_number
from hardphase.errors import InputError, choose

_NODE = r"(node|vertex|id|name|index)*"
_SOURCE = re.compile(rf"{_NODE}(source|src|from|origin|start|sender|ego|tail|u|i|row){_NODE}")
_TARGET = re.compile(
    rf"{_NODE}(target|tgt|dst|dest|destination|to|end|receiver|alter|head|v|j|col){_NODE}"
)
_WEIGHT = re.compile(
    r"(edge)?(weights?|w|wt|value|coupling|strength|cost|capacity|count|score|rating|sign)"
)
_CODE = re.compile(r"type|kind|class|categor|layer|group|label|relation|code|colou?r|key")
_TIME = re.compile(r"time|date|year")
#: A column so called holds the same kind of thing as the other end.
_PEER = re.compile(r"friend|follow|neighbo|contact|partner|parent|manager|other|away|second")
#: A weight that is no number, but looks negative, bears on every problem.
MAY_BE_NEGATIVE = re.compile(r"[-\u2212(].*\d|\d-").search
_SIGN = re.compile(r"([+-]?[01](\.0)?|[+-]|pos(itive)?|neg(ative)?)?", re.I)
_HEAD, _SPREAD = 200, 2000
#: So few whole numbers may be the codes of categories as well as counts.
_MOST_CODES = 10


def sampled_rows(height: int) -> np.ndarray:
    """The rows by which columns are judged: the first ones, and then some from all over."""
    return np.r_[: min(height, _HEAD), _HEAD : height : height // _SPREAD + 1]


def named_ends(names: Sequence[str]) -> list[int]:
    """The columns that a header calls the two ends, such as from and to, or node1 and node2."""
    keys = [key_of(name)[:40] for name in names[:_HEAD]]
    sources = [column for column, key in enumerate(keys) if _SOURCE.fullmatch(key)]
    targets = [column for column, key in enumerate(keys) if _TARGET.fullmatch(key)]
    if sources and targets:
        return [sources[0], targets[0]]
    for column, key in enumerate(keys):
        if re.fullmatch(r"\D+[1a]", key):
            second, third = (key[:-1] + chr(ord(key[-1]) + step) for step in (1, 2))
            if second in keys and third not in keys:
                return [column, keys.index(second)]
    return []


def is_matrix(
    header: list[str],
    firsts: list[str],
    named: bool,
    numbers: Callable[[], np.ndarray] | None,
    height: int,
) -> bool | None:
    """Whether a table is a matrix and no edge list; None if it may well be either.

    Args:
        header: The columns' names, if it has any.
        firsts: The first column, in the `sampled_rows`.
        named: Whether that column may name the rows of a matrix, and is not among the `numbers`.
        numbers: Reads those rows; None if a column is mostly words.
    """
    if len(header) > 2 and len({*firsts} & {*header}) > max(len(firsts) / 2, 1):
        return True
    ends, weighted = named_ends(header), any(_WEIGHT.fullmatch(key_of(name)) for name in header)
    if (ends and (len(header) <= 4 or len(header[ends[0]]) > 2)) or (weighted and len(header) <= 4):
        return False
    if numbers is None or height == 1:
        return False
    values = np.nan_to_num(numbers())
    width = values.shape[1]
    if width == height:
        return height > 4 or (named and width > 2) or _is_small_matrix(values, bool(header))
    if named and len(header) > 2 and len({*firsts}) == len(firsts) and not is_number(firsts[0]):
        return True
    # The ends of edges are seldom 0 so often.
    first_two = values[:, :2]
    sparse = np.isin(first_two, (0, 1)).all() or (width > 4 and (first_two == 0).mean() > 0.25)
    return min(height, width) > 2 and bool(sparse)


def _is_small_matrix(values: np.ndarray, headed: bool) -> bool | None:
    """Up to four edges, with a weight and a time each, can be a square of numbers too."""
    size, symmetric = len(values), np.array_equal(values, values.T)
    if size > 2 and np.isin(values, (0, 1)).all():
        return True
    if not symmetric and size < 4:
        return False
    if not values.diagonal().any() or (values[:, :2] % 1).any() or (symmetric and size == 4):
        return True
    return False if headed and not symmetric else None


@dataclass(frozen=True)
class EdgeTable:
    """The columns of an edge list.

    Attributes:
        names: Their names. Without a header, these are their numbers from 1.
        words: For each, its cells in the `sampled_rows`, as text.
    """

    names: list[str]
    has_header: bool
    words: list[list[str]]

    def ends(self) -> list[int]:
        """The columns called so, or else the first two that are no index, if there is no doubt."""
        if ends := named_ends(self.names):
            return ends
        keys = [key_of(name) for name in self.names]
        free = [c for c, key in enumerate(keys) if key and not key.startswith(("unnamed", "index"))]
        free = [c for c in free if not _WEIGHT.fullmatch(keys[c])]
        free = free if len(free) > 1 else list(range(len(keys)))
        if len(free) > 2:
            first, second, third = (set(self.words[column]) - {""} for column in free[:3])
            numbers_rows = counts_up(self.words[free[0]][:_HEAD]) and len(first) > 1
            if _is_relation(first, second, third):
                return [free[0], free[2]]
            if numbers_rows and not any(map(is_number, second | third)):
                return free[1:3]
            suspect = len(first) > 4 if numbers_rows else _apart(first, second | third)
            if suspect and len(first) > 1 and _alike(second, third):
                raise InputError(
                    "The first column may be an edge's end, or a time or the row's number. Pass "
                    "--columns 2,3 or --columns 1,2,3, or call the ends source and target."
                )
        if len(free) < 2 or self._unlike_ends(free):
            raise InputError(
                "The first two columns do not look like an edge's ends. Name the ends with "
                "--columns, or call them source and target; or pass --format matrix."
            )
        return free[:2]

    def _unlike_ends(self, free: list[int]) -> bool:
        one, other = ([word for word in self.words[column] if word] for column in free[:2])
        fractions = sum(is_number(word) and not whole_number(word) for word in one + other)
        numeric = sorted(
            sum(map(is_number, end)) / len(end) if end else 0.5 for end in (one, other)
        )
        bracketed = any(w.startswith(("(", "[", "{")) and w[-1] not in ")]" for w in one[:1])
        if 4 * fractions > len(one + other) or bracketed:
            return True
        return not self.has_header and (len(free) > 4 or (len(free) > 2 and numeric == [0, 1]))

    def network(
        self,
        bare: Network,
        ends: list[int],
        numbers: Callable[[int], np.ndarray],
        reading: Reading,
    ) -> Network:
        """The `bare` ties, with what the other columns add. `numbers` reads a whole column."""
        spare = {self.names[c]: c for c in range(len(self.names)) if c not in ends}
        if not self.has_header:
            spare = {name: column for name, column in spare.items() if column > ends[1]}
            self._refuse_further_vertices(ends, [*spare.values()])
        samples = {name: self.words[column] for name, column in spare.items() if name}
        weighted = with_weights(
            bare, samples, lambda name: numbers(spare[name]), reading, self.has_header
        )
        kinds = [self.names[end] for end in ends] if self.has_header else ["source", "target"]
        if reading.two_mode or (reading.two_mode is None and _is_two_mode(bare, kinds, self.names)):
            if not reading.two_mode:
                reading.note(f"Read {listed(kinds)} as two sides; --no-two-mode joins them.")
            return with_sides(weighted, kinds)
        # Gephi has a column that says so.
        for word, oriented in (("Directed", True), ("Undirected", False)):
            if set(samples.get("Type", ())) == {word}:
                return weighted.replaced(oriented=oriented)
        return weighted

    def _refuse_further_vertices(self, ends: list[int], spare: list[int]) -> None:
        words = {w for column in spare for w in self.words[column] if w and not is_number(w)}
        vertices = {word for end in ends for word in self.words[end]}
        if 2 * len(words & vertices) >= len(words) > 0:
            raise InputError(
                "Some lines name more than two vertices. Pass --format adjacency if each is a "
                "vertex and its neighbours, or name an edge's ends with --columns."
            )


def with_weights(
    bare: Network,
    samples: Mapping[str, Sequence[str]],
    numbers: Callable[[str], np.ndarray],
    reading: Reading,
    named: bool = True,
) -> Network:
    """The ties, weighted by one of their attributes, of which `samples` has some values as text.

    That is the attribute that the user names, or one called like a weight, or the only one of
    numbers that seems neither a category nor a time. If there are several such, or it may be codes
    or serial numbers, the weights are unknown (NaN), which stops whatever uses them.
    """
    if reading.weight == "none":
        return bare
    numeric = [name for name, words in samples.items() if _holds_numbers(words)]
    others = [name for name in numeric if not (names_ids(name) or _TIME.search(name.casefold()))]
    signs = [name for name in samples if named and _holds_signs(name, samples[name])][:1]
    # A weight that is never a number is spoilt, but `value` or `score` may well be text.
    spoilt = [name for name in samples if key_of(name) == "weight" and any(samples[name])]
    called = [name for name in numeric if _WEIGHT.fullmatch(key_of(name)) or not named] + spoilt
    called.sort(key=lambda name: ("weight" not in name.casefold(), name in signs))
    doubt, unknown = None, False
    if reading.weight is not None:
        called = [choose("edge attribute", reading.weight, {name: name for name in samples})]
    elif signs and signs[0] not in numeric:
        raise InputError(f"Write {shown(signs[0])} as 1 and -1, or pass --weight none.")
    elif not called and others:
        unsigned = [name for name in others if name not in signs]
        amounts = [name for name in unsigned if not _CODE.search(name.casefold())]
        amounts = [name for name in amounts if not _holds_times(samples[name])]
        sole = samples[amounts[0]] if len(amounts) == 1 else ()
        called = amounts if _is_measure(sole) or _holds_counts(sole) else signs
        unknown = bool(amounts) and not called
        if unsigned and not _is_measure(sole):
            doubt = (
                f"The edges' {listed(amounts or unsigned)} may be weights or not. "
                f"Pass --weight {shown((amounts or unsigned)[0])} to use that, or --weight none."
            )
    if called and reading.weight is None and named and "weight" not in called[0].casefold():
        reading.note(f"Took {shown(called[0])} as the weights; --weight none leaves it out.")
    used = {*called[:1], *(name for name in signs if name in numeric and called)}
    if unused := [name for name in samples if name not in used]:
        mend = "; --weight names the weights" if doubt and not called else ""
        reading.note(f"Left out the edges' {'' if named else 'columns '}{listed(unused)}{mend}.")
    if unknown:
        return bare.replaced(values=np.full(len(bare.sources), np.nan), doubt=doubt)
    values = numbers(called[0]) if called else None
    for sign in used - {*called[:1]}:
        values = np.abs(np.asarray(values)) * np.sign(numbers(sign))
    return bare.replaced(values=values, doubt=doubt)


def _holds_numbers(words: Sequence[str]) -> bool:
    """Spoilt numbers such as `$5` count too, so that they come to light."""
    present = [word for word in words if not is_missing(word)]
    return 2 * sum(bool(re.match(r"\W*\d", word)) for word in present) >= max(len(present), 1)


def _holds_signs(name: str, words: Sequence[str]) -> bool:
    """Whether a column is called `sign`, or holds signs alone, and both of them."""
    marks = {word.lower()[:1] for word in words}
    both = marks & {"-", "n"} and marks & {"+", "1", "p"}
    return key_of(name) == "sign" or bool(both and all(map(_SIGN.fullmatch, words)))


def _is_measure(words: Sequence[str]) -> bool:
    return any(is_number(word) and not whole_number(word).isdigit() for word in words)


def _whole_numbers(words: Sequence[str]) -> list[float]:
    return [float(number) for word in words if (number := whole_number(word)).isdecimal()]


def _holds_times(words: Sequence[str]) -> bool:
    """Whether many whole numbers lie nearer to each other than to 0, as years and timestamps do."""
    values = set() if _is_measure(words) else {*_whole_numbers(words)}
    return len(values) > _MOST_CODES and max(values) < 2 * min(values)


def _holds_counts(words: Sequence[str]) -> bool:
    """Whether whole numbers are too many for codes, and do not just rise with the rows."""
    return len({*words}) > _MOST_CODES and (values := _whole_numbers(words)) != sorted(values)


def _stems(name: str) -> set[str]:
    """The words of a column's name, so that rater and ratee, or from_user and toUser, share one."""
    parts = re.split(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])", name)
    words = {part.lower().removesuffix("id") for part in parts}
    return {re.sub(r"(?<=...)(er|or|ee|ing|ed)$", "", word) for word in words - {"", "name"}}


def _is_two_mode(network: Network, kinds: list[str], columns: list[str]) -> bool:
    """Whether the ends are two kinds of thing, as users and movies are."""
    one, other = (key_of(kind).removesuffix("id") for kind in kinds)
    related = _stems(kinds[0]) & _stems(kinds[1]) or _PEER.search(one + other)
    if named_ends(kinds) or related or min(len(one), len(other)) < 2:
        return False
    if not np.logical_and(*roles_played(network)).any():
        return True
    # A word on both sides is one thing, but each side may have numbered its own members.
    if not all(whole_number(str(label)) for label in labels_of(network)[:_HEAD]):
        return False
    if all(key_of(kind).endswith("id") for kind in kinds) or "rating" in map(key_of, columns):
        return True
    raise InputError(
        f"The same numbers stand under {shown(kinds[0])} and {shown(kinds[1])}. Pass --two-mode "
        "if these are two kinds of thing, or --no-two-mode if they are one."
    )


def _is_relation(first: set[str], middle: set[str], last: set[str]) -> bool:
    """Whether the middle column is a word between the ends, as in `a -> b` or `ann likes tea`."""
    if (first | last) & middle or any(map(is_number, middle)):
        return False
    return bool(first & last) or (len(middle) == 1 < len(last) and not any(map(is_number, last)))


def _span(words: set[str]) -> tuple[int, int] | None:
    """The least and the largest of whole numbers."""
    if not words or not all(word.isdecimal() and len(word) < 20 for word in words):
        return None
    return min(map(int, words)), max(map(int, words))


def _apart(one: set[str], other: set[str]) -> bool:
    if (first := _span(one)) and (second := _span(other)):
        return first[0] > second[1] or second[0] > first[1]
    return not one & other


def _alike(one: set[str], other: set[str]) -> bool:
    """Whether two columns draw on the same names, or on much the same range of numbers."""
    if len(other) <= max(len(one) / 2, 2):
        return False
    if (first := _span(one)) and (second := _span(other)):
        lowest, low, high, highest = sorted(first + second)
        if not _apart(one, other) and 2 * (high - low) > highest - lowest:
            return True
    return 2 * len(one & other) > len(other)
