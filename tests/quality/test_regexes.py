"""A regex means the same on every engine, or is refused."""

import os
import random
import re
import string
from contextlib import closing, contextmanager
from itertools import product

import pytest

from vaultflow.core.engines.database import Address
from vaultflow.core.engines.registry import ENGINES
from vaultflow.core.engines.session import DatabaseError
from vaultflow.core.engines.url import Url
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.sql.regexes import Flavour, parse_regex
from vaultflow.core.sql.trees import col, select, table

KELVIN, LONG_S, DOTLESS_I, ARABIC_3, NO_BREAK = "\u212a", "\u017f", "\u0131", "\u0663", "\xa0"
SIGMA = "\u03c3"
PUNCTUATION = string.punctuation + " "

# A regex, the texts that fit it, and some that do not.
WHOLE = [
    (r".+@.+", ["a@b", "é@😀", " @\t"], ["", "@b", "a@b\n", "a\r@b", "a@\u2028", "a@\x85"]),
    (r"(?s)a.b", ["a\nb", "a😀b"], ["ab", "a😀😀b"]),
    (r"[A-Z]{2}\d{4}", ["AB1234"], ["ab1234", "ÄB1234", f"AB123{ARABIC_3}", "AB1234 "]),
    (r"^abc$", ["abc"], ["abc\n", "\nabc", "ABC", "ábc", "abc "]),
    (r"a|ab|", ["a", "ab", ""], ["b", "abc", " "]),
    (r"", [""], ["a", "\n"]),
    (r"\w+\s\W", ["a_1 é", "a\x0b😀"], ["é !", f"a{NO_BREAK}!", "a b"]),
    (r"[^a]\D\S", ["\n\n😀", f"A{ARABIC_3}{NO_BREAK}"], ["abc", "b1c", "bb\n"]),
    (r"[]a-][^]][\w-.]", ["]x-", "-x.", "axz"], ["b]a", "a]a", "ax,"]),
    (r"[\s\S][^\s\S]?", ["\n", "😀"], ["", "ab"]),
    (r"\x41\xe9\u20AC\x{1F600}\uD83D\uDE00\U0001F600\t\e", ["Aé€😀😀😀\t\x1b"], ["A"]),
    (r"[\x80-\xff][😀-🙏]\x7f0", ["é😎\x7f0"], ["Ā😎\x7f0", "é🚀\x7f0"]),
    (r"[\x00-\uD7FF][^\x00-\uD7FF]", ["a\ue000", "\ud7ff\U0010ffff"], ["aa", "😀😀"]),
    (rf"\Q{PUNCTUATION}\E+", [PUNCTUATION + " "], [PUNCTUATION * 2]),
    (
        "".join(f"\\{c}" for c in PUNCTUATION if c not in "<>"),
        [re.sub("[<>]", "", PUNCTUATION)],
        [],
    ),
    (r"[\Q^]\&\E#]+", ["^]\\&#"], ["a", "Q"]),
    (r"a%_'{b}]", ["a%_'{b}]"], ["axx'{b}]"]),
    (r"(?<year>\d{4})-(?P<m>0[1-9]|1[0-2])(?:-\d\d?)??", ["2024-12", "2024-01-3"], ["2024-13"]),
    (r"\p{Lu}\p{Ll}+\PL", ["Éß1", "𐐀é😀"], ["éé1", "ÉÉ1", "Ééé"]),
    (r"[\p{IsL}\p{Nd}]\p{Alpha}[[:punct:][:^ascii:]]", ["字a!", f"{ARABIC_3}aé"], ["aé!", "aaa"]),
    (r"(?i)[a-z]+", ["aZ", "ksKS"], [KELVIN, LONG_S, "İ", DOTLESS_I, "é"]),
    (r"(?i)ks", ["KS", "kS"], [f"{KELVIN}s", f"k{LONG_S}"]),
    (r"[Kk]|[Ss]x", ["K", "sx"], [KELVIN, f"{LONG_S}x"]),
    (r"^(?i)straße é𐐀", ["STRAßE É𐐨"], ["STRASSE É𐐀", "straße e𐐀"]),
    (r"(?iu)(?s)Σ+[^k]", [f"{SIGMA}ςΣ{KELVIN}"], ["ΣK", "Σk"]),
    (r"a(?i:b(?-i:c))d", ["aBcd"], ["ABcd", "aBCd", "aBcD"]),
    (r"a{256}b{0,300}c{300,}", ["a" * 256 + "b" * 300 + "c" * 301], ["a" * 256 + "c" * 299]),
    (r"(a{3})+(b{2,3})*", ["aaa", "aaabbbbb"], ["aaaa", "aaab"]),
    (r"(\w+(,|$))+", ["a,b", "a,"], ["a,,b", ""]),
    (r"(^|a)(^)*b($|\z)+", ["b", "ab"], ["aab", "b\n"]),
    (r"((25[0-5]|(2[0-4]|1\d|[1-9]|)\d)\.?){4}", ["10.0.0.255", "1234"], ["1.2.3.256"]),
    (r"[A-Z]{2}\d\d( ?[A-Z\d]{1,4}){3,8}", ["DE89 3704 0044 05"], ["DE" + "1" * 35]),
    # As they are written, these would take PCRE and Joni years to fail.
    (r"(a+)+b", ["aab"], ["a" * 60 + "cb"]),
    (r"(\w+\s?)*", ["", "to be ", "a" * 60], ["a" * 60 + "!", "a  b"]),
    (r"\w+([.-]?\w+)*@\w+([.-]?\w+)*(\.\w{2,3})+", ["a.b-c@d.org"], ["a" * 60 + "@" + "b" * 60]),
    (r"(.*,){12}x", ["," * 12 + "x", "a," * 40 + "x"], ["," * 11 + "x", "a," * 60 + "xy"]),
]
ANYWHERE = [
    (r"b", ["abc", "\nb\n"], ["", "B"]),
    (r"", ["", "a"], []),
    (r"^a", ["ab"], ["ba", "b\na", "Ab"]),
    (r"a$", ["ba"], ["a\n", "a\nb", "a "]),
    (r"\Aa\Z|é\z", ["a", "😀é"], ["a\n", "é\n", "e"]),
    (r"^$", [""], ["\n", " "]),
    (r"a^b|a$b", [], ["ab", "a\nb"]),
    (r"a.*%_", ["a%_", "xaé%_x"], ["a\n%_", "abc"]),
    (r"(?s)^.{2}$", ["é😀"], ["é", "😀"]),
    (r"(^|\W)cat(\W|$)", ["cat", "a cat."], ["cats"]),
]
# Each is just within a limit.
LARGEST = [
    (r".{1,1000}", ["é" * 1000], ["é" * 1001]),
    (r"\p{L}{1,255}", ["é" * 255], ["é" * 256]),
    ("(^|$|a)" * 12, ["", "a" * 12], ["a" * 13]),
    ("a?b*" * 100, ["ab", "a" * 100], ["c"]),
    (r"\p{L}-" * 10, ["é-" * 10], ["é-" * 9]),
    (r"(\w{1,30},){1,33}", ["ab," * 33], ["ab," * 34]),
    (r"(ab|c){900}", ["abc" * 450], ["abc" * 451]),
    ("|".join(f"x{n:03}" for n in range(1000)), ["x999"], ["x1000"]),
    ("(a" * 30 + ")?b" * 30, ["b", "a" * 30 + "b" * 30], ["a" * 31 + "b" * 30]),
]
# MariaDB's test databases ignore case and accents by default.
BLIND = {
    "duckdb": ["ALTER TABLE texts ALTER v TYPE VARCHAR COLLATE NOCASE.NOACCENT"],
    "postgresql": [
        """CREATE COLLATION blind
        (provider = icu, locale = 'und-u-ks-level1', deterministic = false)""",
        "ALTER TABLE texts ALTER v TYPE TEXT COLLATE blind",
    ],
}


@contextmanager
def asking(warehouse, texts, sql_type="TEXT"):
    """Yield a function that tells, for each regex, what the engine says of each text."""
    blind = BLIND.get(warehouse.engine, []) if sql_type == "TEXT" else []
    warehouse.execute(f"CREATE TABLE texts (n INTEGER, v {sql_type})", *blind)
    warehouse.fill("texts", enumerate(texts))
    url = Url.parse(warehouse.urls["Vault"])
    with closing(ENGINES[url.backend].part("Database")(Address("Vault", url), "UTC", str)) as db:
        db.open(write=False, target=True)

        def ask(regexes):
            columns = {f"r{n}": db.dialect.fits(col("v"), r) for n, r in enumerate(regexes)}
            query = select(columns, table("texts"), order_by=[col("n")])
            with db.session() as session:
                rows = session.query(db.dialect.render(query)).values
            return [dict(zip(texts, column, strict=True)) for column in zip(*rows, strict=True)]

        yield ask


def require_answers(warehouse, cases):
    """A case is a regex, how to read it, and the answers for some texts."""
    texts = list(dict.fromkeys(text for _, _, answers in cases for text in answers))
    with asking(warehouse, [*texts, None]) as ask:
        for start in range(0, len(cases), 100):
            batch = cases[start : start + 100]
            found = ask([parse_regex(regex, **how) for regex, how, _ in batch])
            for (regex, how, answers), said in zip(batch, found, strict=True):
                assert said[None] is None, regex
                assert {t: said[t] for t in answers if said[t] != answers[t]} == {}, (regex, how)


def listed(cases, *, whole):
    how = {"whole": whole, "ignore_case": False}
    return [(r, how, dict.fromkeys(yes, True) | dict.fromkeys(no, False)) for r, yes, no in cases]


def test_each_construct_has_one_meaning(warehouse):
    require_answers(warehouse, listed(WHOLE, whole=True) + listed(ANYWHERE, whole=False))


def test_the_padding_of_a_char_is_no_part_of_its_text(warehouse):
    with asking(warehouse, ["ab", "abc"], "CHAR(5)") as ask:
        regex = parse_regex("..", whole=True, ignore_case=False)
        assert ask([regex]) == [{"ab": True, "abc": False}]


def test_a_nul_does_not_end_the_text(warehouse):
    texts = ["a"] if warehouse.engine == "postgresql" else ["a", "a\0b"]
    cases = [("a", texts[:1], texts[1:]), (r"a\x00b", texts[1:], ["a"]), ("a.*", texts, [])]
    require_answers(warehouse, listed(cases, whole=True))


def test_every_engine_takes_the_largest_regexes(warehouse):
    require_answers(warehouse, listed(LARGEST, whole=True))


ASCII_LETTERS = "aAbBkKsSiI"
LETTERS = f"{ASCII_LETTERS}éÉß𐐀𐐨İ{KELVIN}{LONG_S}{DOTLESS_I}"
ALPHABET = f"{LETTERS}1{ARABIC_3}_-. {NO_BREAK}\n\r\u2028😀"
PAIRS = ["aA", "bB", "kK", "sS", "iI", "éÉ", "𐐀𐐨"]
# What each stands for within the alphabet, and whether it then stands for all the rest.
ATOMS = {
    **{character: (character, False) for character in ALPHABET.replace(".", "")},
    ".": ("\n\r\u2028", True),
    r"\.": (".", False),
    r"\n": ("\n", False),
    r"\d": ("1", False),
    r"\D": ("1", True),
    r"\w": (f"{ASCII_LETTERS}1_", False),
    r"\W": (f"{ASCII_LETTERS}1_", True),
    r"\s": (" \n\r", False),
    r"\S": (" \n\r", True),
    "[a-z]": ("abksi", False),
    "[^a-k]": ("abik", True),
    r"[^\sÉ😀]": (" \n\rÉ😀", True),
    r"[\xe0-\x{10400}]": (f"é𐐀İ{KELVIN}{LONG_S}{DOTLESS_I}{ARABIC_3}\u2028", False),
    "[[:upper:]_]": ("ABKSI_", False),
    r"\p{Nd}": (f"1{ARABIC_3}", False),
}
QUANTIFIERS = ["*", "+", "?", "*?", "+?", "{2}", "{0,2}", "{2,}", "{1,4}", "{0}"]


def drawn(seeded, atoms, ignore_case, depth=2):
    """A regex as a user writes it, and one for Python's `re` that lists every character."""
    kind = seeded.random()
    if kind < 0.08:
        return seeded.choice([("^", r"\A"), ("$", r"\Z"), ("", "")])
    if kind < 0.3 or not depth:
        written = seeded.choice(atoms)
        members, is_negated = ATOMS[written]
        if ignore_case:
            members += "".join(pair for pair in PAIRS if set(pair) & set(members))
        reference = f"[{'^' * is_negated}{re.escape(members)}]"
    else:
        parts = [drawn(seeded, atoms, ignore_case, depth - 1) for _ in range(seeded.randint(1, 3))]
        joint = seeded.choice(["", "", "|"])
        written, reference = (f"({joint.join(side)})" for side in zip(*parts, strict=True))
    quantifier = seeded.choice(QUANTIFIERS) if seeded.random() < 0.45 else ""
    return written + quantifier, reference + quantifier


def drawn_cases(seed, count, atoms, texts):
    seeded, cases = random.Random(seed), []
    for _ in range(count):
        how = {"whole": seeded.random() < 0.6, "ignore_case": seeded.random() < 0.3}
        written, reference = drawn(seeded, atoms, how["ignore_case"])
        try:
            parse_regex(written, **how)
        except VaultflowError as refusal:
            assert re.search("too intricate|anchors one after another", refusal.problem)
            continue
        fits = getattr(re.compile(reference), "fullmatch" if how["whole"] else "search")
        cases.append((written, how, {text: bool(fits(text)) for text in texts}))
    assert len(cases) > 0.95 * count
    return cases


def test_drawn_regexes_agree_with_python(warehouse):
    seeded = random.Random(1)
    longer = ["".join(seeded.choices(ALPHABET, k=seeded.randint(2, 5))) for _ in range(80)]
    texts = ["", *ALPHABET, *(2 * c for c in ALPHABET), *(f"{c}\n" for c in ALPHABET), *longer]
    count = max(200, int(os.environ.get("VAULTFLOW_TEST_EXAMPLES", "0")))
    require_answers(warehouse, drawn_cases(2, count, list(ATOMS), texts))


def test_a_rewritten_group_fits_the_same_texts():
    texts = ["".join(letters) for size in range(5) for letters in product("ab1", repeat=size)]
    for regex, how, answers in drawn_cases(3, 300, ["a", "b", "[a-z]", r"\w"], texts):
        rewritten = re.compile(Flavour(end=r"\Z").written(parse_regex(regex, **how)))
        assert {text: bool(rewritten.search(text)) for text in texts} == answers, regex


def test_mariadb_fails_where_it_gives_up(warehouse_on):
    regex = parse_regex(".*a" * 12 + r"\d", whole=True, ignore_case=False)
    with (
        asking(warehouse_on("mariadb"), ["a" * 60 + "1x"]) as ask,
        pytest.raises(DatabaseError, match="match limit"),
    ):
        ask([regex])


REFUSED = {
    r"(a)\1": r"a backreference at position 4: \1",
    r"(?P<a>x)(?P=a)": "a backreference at position 9",
    r"a(?=b)": "a lookahead or lookbehind at position 2: (?=",
    r"(?<!a)b": "a lookahead or lookbehind at position 1",
    r"(?>a)": "an atomic group",
    r"(?#note)": "a kind of group that is not supported",
    r"(*UCP)a": "a kind of group that is not supported",
    r"(?m)^a": "a flag that is not supported at position 1: (?m)",
    r"(?u)\w": "a flag that is not supported",
    r"a(?i)b": "a flag after its start at position 2",
    r"a++": "a possessive quantifier at position 2: ++",
    r"a{2}{3}": "two quantifiers in a row",
    r"*.csv": "nothing to repeat at position 1",
    r"^*": "nothing to repeat at position 2",
    r"a{,3}": "a count that is not well formed at position 2: {,3}",
    r"a{1, 3}": "a count that is not well formed",
    r"a{3,2}": "counts in the wrong order",
    r"\bcat": "a word boundary",
    r"\<cat": "a word boundary",
    r"\v": r"an escape that is not supported at position 1: \v",
    r"\012": "a character code that is not supported",
    r"\x4": "an incomplete character code",
    r"\x{110000}": "a code beyond Unicode",
    r"\uD83D": "half of a surrogate pair",
    "\ud83d": "half of a surrogate pair",
    "a\\": "a backslash with nothing after it",
    r"\p{Greek}": r"a property that is not supported at position 1: \p{Greek}",
    r"\p": "a property that is not supported",
    r"[a-z&&[^b]]": "an intersection of classes at position 5",
    r"[a[b]]": "a bracket inside a class",
    r"[\w--a]": "a difference of classes",
    r"[z-a]": "a range in the wrong order at position 2: z-a",
    r"[a-\d]": "a range that ends with a class",
    r"[:alpha:]": "a POSIX class outside brackets",
    r"[[:letter:]]": "an unknown class",
    r"[]": "a class that is not closed",
    r"[a-": "a class that is not closed",
    r"x(a": "a group that is not closed at position 2",
    r"a)": "a bracket that closes no group at position 2",
    "a" * 5001: "5,001 characters",
    "(" * 31 + ")" * 31: "more than 30 nested groups",
    r"a{1001}": "a count above 1,000",
    "a{" + "9" * 4500 + "}": "a count above 1,000",
    r"(a{50}b){50}": "nested counts that multiply to more than 1,000",
    r"(abcdef){1000}": "more than 5,000 characters with its counts written out",
    r"\p{L}{1000}": "too large",
    r"(\p{L}-){20}": "too large",
    "a?" * 201: "more than 200 quantifiers",
    r"(a|$){13}": "more than 12 anchors",
    "".join(map(chr, range(0x4E00, 0x5000))): "more than 500 different characters",
    r"([ab]*a[ab]{20})+": "too intricate",
    r"(\w{1,9} ?){1,30}": "too intricate",
}


def test_a_refusal_names_the_construct():
    for regex, problem in REFUSED.items():
        with pytest.raises(VaultflowError) as refusal:
            parse_regex(regex, whole=True, ignore_case=False)
        assert problem in refusal.value.problem, regex
        assert refusal.value.remedy


def test_any_text_is_read_or_refused():
    seeded, outcomes = random.Random(4), set()
    marks = [*r"\\\[[]](()){}?*+|^$-:&<>,.02aiPpQExu", "(?", "\n"]
    for _ in range(3000):
        text = "".join(seeded.choices(marks, k=seeded.randint(1, 8)))
        try:
            Flavour().written(parse_regex(text, whole=False, ignore_case=False))
            outcomes.add("read")
        except VaultflowError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
