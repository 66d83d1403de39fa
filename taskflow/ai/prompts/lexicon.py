"""The general English that the rules know. It names no task: those come from the catalogue."""

from collections import defaultdict
from functools import lru_cache

import snowballstemmer  # type: ignore[import-untyped]


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


DETERMINERS = _set("a an the my our your his her their its this that these those some following")

# Words that change nothing about which task is meant.
FILLER = DETERMINERS | _set(
    """
    i i'd i'm i'll i've me we we'd we're us you u ya you'd you're it it's them they he she one ones
    what what's whats which who how how's where there there's here here's that's let let's lets
    am is are was were be been being do does done have has had can could would will shall should
    may might must need needs needed want wants wanted wanna like love wish hope gonna going able
    of for to on in at by with from as and or than about via using use through against over out up
    off down back along towards onto then also just only too very really so but now again if whether
    please pls plz pleas kindly thanks thank thx ty cheers hey hi hello yo ok okay well um hmm oh
    actually basically simply maybe possibly possible exactly exact quick little bit real sorry mate
    dude buddy sure yes yeah good great nice appreciate appreciated mind curious wonder wondering
    help favor favour ahead go try see look know tell say give gimme show get got find figure work
    calculate calculation calc compute computation crunch determine evaluate derive solve obtain run
    execute perform start launch kick begin trigger invoke fire queue enqueue submit schedule make
    create generate produce build list print display output return provide report spit take apply
    check test verify confirm put set pass hand come equal equals named called located stored saved
    found given used contain contains contained inside whole entire full total new next another
    number numbers num integer integers int value values result results answer term element entry
    item items sequence series position index task job operation function thing stuff data file
    text string content contents document doc path url link address endpoint page site website
    server service much many any all both either not no way kind type version same overall away
    repeat redo rerun reveal remind need be fast via per mode format style array set bunch
    """
)

# Verbs that ask for something to be done. A task that does not speak of one cannot be what is meant.
OPERATIONS = _set(
    """
    add append approve archive ban block book bookmark buy cancel change charge clean clear close
    combine compare compress convert copy crack crawl crop debug decode decrypt dedupe deduplicate
    delete deploy describe destroy disable divide download draw drop edit email enable encode encrypt
    erase explain export factor factorise factorize filter fix forward graph insert install invert
    join kill mail merge migrate modify monitor move multiply pause pay plot prove publish purchase
    purge refund register reject remove rename renew replace reset resize restart restore reverse
    revoke rewrite rotate save scrape search sell send share shorten shuffle sign split stop store
    subscribe subtract summarise summarize sync teach transcribe translate truncate tweet undo
    unsubscribe unzip update upload watch wipe write zip
    """
)

# Words that make a request into a different one, wherever they stand.
QUALIFIERS = _set(
    """
    after average before below between biggest descending did digit digits divided divisible divisor
    divisors double duplicates each even except factors failed first greater greatest largest last
    less median minus mod modulo nearest odd percent plus product random root screenshot smallest
    square squared status sum summary times translation twice under unique unless until why lines
    characters ascending alphabetically
    """
)

# Fields that hold sentences, where one word of the prompt is unlikely to be the whole value.
PROSE = _set("text message content body comment review sentence description prompt query note")

# Within a line, any word may stand for any other.
_SYNONYMS = """
    create generate make build produce
    delete remove erase purge wipe clear prune
    send deliver dispatch
    fetch download retrieve get grab pull
    update refresh
    sync synchronise synchronize
    analyse analyze analysis assess classify rate score judge gauge detect
    summarise summarize summary
    sort arrange
    descending decreasing reverse desc
    hash checksum digest fingerprint
    count tally
    resize scale rescale
    image picture photo img pic
    email mail
    notify notification alert
    text string sentence phrase
    body payload
    url link endpoint
    timeout deadline
    column col
    delimiter separator
    user account
    customer client
    cancel abort
    convert transform
    compress zip
    webhook hook
"""

# Each word after the colon can mean the one before it, but not the other way round.
_HINTS = """
    request: get post put patch delete head options fetch download retrieve grab pull call hit ping
    request: visit curl wget load open query http api access check read poll reach contact req
    get: request call hit ping visit curl wget load open query access check read poll reach
    call: request hit ping
    send: email mail post push notify forward shoot
    parse: read load open import ingest process inspect extract analyse analyze scan parser contents
    csv: spreadsheet tsv
    count: many number wc length long total
    word: wc
    sort: order rank ascending increasing asc descending alphabetize alphabetically organize organise
    sort: reorder rearrange numerically
    hash: md5 sha sha1 sha224 sha256 sha384 sha512 blake2b
    checksum: md5 sha sha1 sha224 sha256 sha384 sha512 blake2b integrity
    sentiment: tone mood feel feeling emotion emotional vibe polarity opinion attitude positive
    sentiment: negative positivity negativity happy unhappy angry upset sad satisfied favorable
    whether: check test verify confirm validate primality
    prime: primality
    fibonacci: fib fibo
    factorial: fact
    text: review comment message feedback tweet word quote
    width: wide
    height: tall
"""


@lru_cache(maxsize=16_384)
def stem(word: str) -> str:
    # A stemmer keeps state while it works, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))


def _tabulate() -> dict[str, set[str]]:
    table: dict[str, set[str]] = defaultdict(set)
    for line in _SYNONYMS.strip().splitlines():
        group = set(map(stem, line.split()))
        for word in group:
            table[word] |= group
    for line in _HINTS.strip().splitlines():
        meaning, _, words = line.strip().partition(": ")
        for word in words.split():
            table[stem(word)].add(stem(meaning))
    return dict(table)


_SENSES = _tabulate()

WORDS = FILLER | OPERATIONS | QUALIFIERS | _set(_SYNONYMS) | _set(_HINTS.replace(":", " "))


def senses(word: str) -> set[str]:
    """The stems that a word may stand for, its own included."""
    return {stem(word), *_SENSES.get(stem(word), ())}


def is_plural(word: str) -> bool:
    return len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is", "'s"))
