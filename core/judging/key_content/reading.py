"""Text as the terms that can be compared: stemmed words, Chinese characters and quantities, each affirmed or denied."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import chain, pairwise, zip_longest
from math import inf

import Stemmer

from turnscore.core.judging.key_content import identifiers, words
from turnscore.core.judging.key_content.qualifiers import UNQUALIFIED, Qualifiers, qualifiers
from turnscore.core.judging.key_content.quantities import Quantity, Sense, quantities
from turnscore.core.values.language import HAN, simplified

Token = tuple[str, int, int, Quantity | None]  # the word, its start and end, and its value if it is a number
REFUSAL = "<refusal>"
EMPTY = words.FILLER | words.YES | words.ASSENT
UNITLESS = ("", "year")  # any number near 2000 is taken for a year
IS_HAN = re.compile(f"[{HAN}]").match
ASKS = re.compile(r"吗|. ?\?")  # at a clause's last character
GOES_ON = re.compile(r"[^.;!?\n,]{0,20},")
LOOKALIKES = str.maketrans("’‘øłđı。", "''oldi;")


@dataclass(slots=True)
class Term:
    key: str
    start: int
    end: int
    point: int  # terms between two commas or "and"s make one key point
    quantity: Quantity | None = None
    is_character: bool = False
    pairs: tuple[str, ...] = ()  # a character with each neighbour: they stand in for Chinese words
    denied: bool = False
    qualifiers: Qualifiers = UNQUALIFIED
    wording: tuple[int, int] | None = None  # the span with the qualifiers' words
    as_code: str = ""  # with its neighbour, as another text may join them: iPhone 15 and iPhone15

    @property
    def forms(self) -> tuple[str, ...]:
        return self.pairs or (self.key,)

    @property
    def unit(self) -> str | None:
        """Empty for a bare number, and None for a word."""
        return self.quantity.unit if self.quantity else None

    @property
    def weight(self) -> float:
        return 2 if self.quantity else 0.5 if len(self.key) == 1 else 1


@dataclass(slots=True)
class Clause:
    terms: list[Term] = field(default_factory=list)
    negation: int | None = None  # how many terms stand before it
    conditional: bool = False  # or a question: neither asserts anything
    limits: frozenset[str] = frozenset()
    says_yes: bool = False
    says_no: bool = False
    assents: bool = False  # "sure" may be a yes, or only politeness before a no


class Reading:
    """A text's clauses and terms, indexed to say how far it holds another text's term."""

    def __init__(self, text: str, implied_units: Container[str] = ()) -> None:
        """A number that stands alone may have any of `implied_units`, as "2" answers "How many years?"."""
        self._implied_units = implied_units
        self._original, self.text = text, _tidy(text)
        self.folded = self.text.lower() if self.text.isascii() else "".join(map(_fold, self.text))
        self.clauses = [_clause(tokens, self.folded) for tokens in _split(self.folded)]
        self.terms = [term for clause in self.clauses for term in clause.terms]
        _pair(self.terms)
        _join(self.terms, self.folded)
        self.forms = {form for term in self.terms for form in (term.key, *term.pairs)}
        taken = _qualify(self.clauses, self.folded)
        self.terms = [term for term in self.terms if term.start not in taken]
        self._as_codes = {term.as_code for term in self.terms}
        self._numbers: dict[Sense, set[Qualifiers]] = defaultdict(set)
        self.bare_numbers = {term.quantity.value for term in self.terms if term.quantity and term.unit in UNITLESS}
        edges = {edge for term in self.terms if not term.quantity for edge in (term.end, term.start - 1)}
        for term in self.terms:
            if number := term.quantity:
                is_alone = edges.isdisjoint((term.start - 1, term.start, term.end - 1, term.end))
                bare = [("bare", number.value)] if number.unit in UNITLESS and is_alone else []
                measured = [("measured", number.value)] if number.unit else []
                for sense in (*number.senses, *measured, *bare):
                    self._numbers[sense].add(term.qualifiers)
                if isinstance(number.value, str):  # COVID-19 names COVID, and amazon.com Amazon
                    self.forms.update(map(_stem, re.findall("[a-z]{3,}", number.value)))
        self._beginnings = {form[:6] for form in self.forms if len(form) >= 6 and ":" not in form}

    def _has(self, term: Term, number: Quantity) -> bool:
        if number.unit == "code" and number.value in self._as_codes:
            return True
        senses = [*number.senses, ("code", term.as_code)]
        if number.unit in UNITLESS or number.unit in self._implied_units:
            senses.append(("measured" if number.unit in UNITLESS else "bare", number.value))
        return any(term.qualifiers.agree(found) for sense in senses for found in self._numbers.get(sense, ()))

    def holds(self, term: Term) -> float:
        if term.quantity:
            return self._has(term, term.quantity)
        if ("code", term.as_code) in self._numbers:
            return 1
        if not self.forms.isdisjoint(term.forms):
            return 1
        if term.is_character:  # the character, but in another word
            return 0.25 * (term.key in self.forms)
        return 0.75 * (term.key[:6] in self._beginnings)  # mitochondrion, mitochondria

    def has(self, term: Term) -> bool:
        return self.holds(term) > 0.5

    def in_original(self, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """Tidying only normalises and drops characters, so each that is left is the next of its kind."""
        source = (
            (place, char)
            for place, raw in enumerate(self._original)
            for char in unicodedata.normalize("NFKD", raw)
            if not unicodedata.combining(char)
        )
        places = [0]
        for kept in self.text:
            place = places[-1]
            for char in unicodedata.normalize("NFKD", kept.strip()):
                if not unicodedata.combining(char):
                    place = next((at for at, other in source if other == char), place)
            places.append(place)
        stripped = ((end - len(self.text[start:end].lstrip()), end) for start, end in spans)
        return [(places[start + 1], places[end] + 1) for start, end in stripped]


def weight_of(terms: Iterable[Term]) -> float:
    return sum(term.weight for term in terms)


def share_of(terms: list[Term], *texts: Reading) -> float:
    """By weight, the share of the terms that any of the texts has."""
    return weight_of(term for term in terms if any(text.has(term) for text in texts)) / weight_of(terms) if terms else 1


@cache
def _fold(char: str) -> str:
    """One character for one, so that a position in folded text is the same in the original."""
    if IS_HAN(char):
        return simplified(char)[0]
    base = unicodedata.normalize("NFD", char.lower())[0]
    return (base if base.isascii() else char.lower()[0]).translate(LOOKALIKES)


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    return str(Stemmer.Stemmer("english", 0).stemWord(word))  # a stemmer must not be shared between threads


CANONICAL = {_stem(word): _stem(group[0]) for group in words.SYNONYMS for word in group}
KNOWN = {word for group in words.SYNONYMS for word in group}.union(
    words.FILLER,
    words.JOINERS,
    words.BREAKS,
    words.CONDITIONS,
    words.LIMITS,
    words.NEGATIONS,
    words.PREFIXES,
    words.YES,
    words.ASSENT,
)
TOKEN = re.compile(
    rf"(?=[{HAN}])(?:{words.any_of(word for word in KNOWN if IS_HAN(word))}|.)"
    rf"|(?:{words.any_of(word for word in KNOWN if word.isascii() and len(word) > 1 and not word.isalpha())})\b"
    rf"|un(?=(?:used|opened|worn|washed|damaged|paid|shipped)\b)|[^\W\d_{HAN}]+(?:'[a-z]+)?"
    r"|[,;!?\n()、/&—]|[.:](?!\w)| - "
)
NOISE = re.compile(r"\[\d\d?\]|\b[vV](?=\d+\.\d)|[\u200b-\u200d\ufeff\xad*]")
LIST_NUMBER = re.compile(r"^ ?(\d\d?)(?:[、)]|\.(?!\d)) ?(?=\s*\S)", re.MULTILINE)
BULLET = re.compile(r"^ ?-", re.MULTILINE)


def _tidy(text: str) -> str:
    """Citation marks, invisible characters, the v of v2.1 and list numbers say nothing, unless they are all."""
    whole = re.sub(r"[^\S\n]+", " ", unicodedata.normalize("NFKC", text)).strip()
    text = NOISE.sub("", whole)
    if "1" in LIST_NUMBER.findall(text):  # a list has a first item, whereas "30. After that…" is an answer
        text = LIST_NUMBER.sub("", text)
    if len(BULLET.findall(text)) > 1:  # one alone may be a minus
        text = BULLET.sub("", text)
    return text.strip() or whole


def _tokens(text: str) -> Iterator[Token]:
    position = 0
    for quantity in [*quantities(text), None]:
        for match in TOKEN.finditer(text, position, quantity.start if quantity else len(text)):
            yield match[0], match.start(), match.end(), None
        if quantity:
            value = quantity.senses[0][1]
            key = f"{quantity.unit}:{value if isinstance(value, str) else value.normalize()}"
            yield key, quantity.start, quantity.end, quantity
            position = quantity.end


def _split(text: str) -> Iterator[list[Token]]:
    clause: list[Token] = []
    for token in _tokens(text):
        ends = token[0] in words.BREAKS or token[0] in ",;!?\n().:—" or token[0] == " - "
        if clause and (ends or token[0] in words.CONDITIONS):
            yield clause
            clause = []
        if not ends:
            clause.append(token)
    if clause:
        yield clause


def _clause(tokens: list[Token], text: str) -> Clause:
    start, end = tokens[0][1], tokens[-1][2]
    if refusal := words.REFUSAL.search(text, start, end):
        return Clause([Term(REFUSAL, *refusal.span(), start)])
    said = {token[0] for token in tokens}
    clause = Clause(conditional=bool(ASKS.match(text, end - 1)), limits=words.LIMITS & said)
    clause.says_yes, clause.assents = bool(words.YES & said), bool(words.ASSENT & said)
    point, prefixed = start, 0.0
    for word, start, end, quantity in tokens:
        if word in words.ANYWAY:
            prefixed = 0
        if word in words.NEGATIONS or word.endswith("n't"):
            clause.negation, clause.says_no = len(clause.terms), True
        elif word in words.PREFIXES or word == "un":
            prefixed, clause.says_no = inf if word in words.WAIVERS else 1, True
        elif word in words.CONDITIONS:
            clause.conditional = True
        elif word in words.JOINERS:
            point = start
        elif (base := word.partition("'")[0]) not in EMPTY and word not in EMPTY:
            stem = base if quantity else _stem(base)
            is_character = stem not in CANONICAL and bool(IS_HAN(word))
            clause.terms.append(
                Term(CANONICAL.get(stem, stem), start, end, point, quantity, is_character, denied=prefixed > 0)
            )
            prefixed -= 0.5 if is_character else 1
    if clause.says_no and not clause.terms and words.SPEAKER & said:
        return Clause([Term(REFUSAL, tokens[0][1], end, point)])  # "I can't" is about the bot, and answers nothing
    return clause


def _pair(terms: list[Term]) -> None:
    for left, right in pairwise(terms):
        if left.is_character and right.is_character and left.end == right.start:
            left.pairs += (left.key + right.key,)
            right.pairs += (left.key + right.key,)


def _join(terms: list[Term], text: str) -> None:
    for term in terms:
        if term.unit == "degrees":  # 20°C and 20C
            term.as_code = identifiers.bare(text[term.start : term.end])
    for left, right in pairwise(terms):
        if bool(left.quantity) != bool(right.quantity) and right.start - left.end <= 1:
            both = text[left.start : right.end]
            if both.isascii() and (right.quantity or len(right.key) == 1):
                left.as_code = right.as_code = right.as_code or identifiers.bare(both)


def _qualify(clauses: list[Clause], text: str) -> set[int]:
    """Returns the places of the qualifiers' words, which are part of their numbers and no terms of their own."""
    taken: set[int] = set()
    for clause, following in zip_longest(clauses, clauses[1:]):
        for term in clause.terms:
            if not term.quantity or isinstance(term.quantity.value, str):
                continue
            # As in "if you are under 21, you cannot".
            denied_next = following and following.negation is not None and GOES_ON.match(text, term.end)
            denied = clause.negation is not None or bool(denied_next)
            term.qualifiers, spans = qualifiers(text, term.quantity, denied)
            if spans:
                term.wording = min(term.start, *chain(*spans)), max(term.end, *chain(*spans))
                taken.update(*(range(*span) for span in spans if text[slice(*span)] != "max"))  # it may be a name
    return taken
