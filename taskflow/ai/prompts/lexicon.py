"""The general English that the rules know. Task names come from the catalogue."""

from collections import defaultdict
from functools import lru_cache

import snowballstemmer  # type: ignore[import-untyped]


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


DETERMINERS = _set("a an the my our your his her their its this that these those some following")

# Words that change nothing about which task is meant.
FILLER = DETERMINERS | _set(
    """
    able about actually address again against ahead algorithm all along also am and another answer
    any apply appreciate appreciated are array as at away back basically be been begin behind being
    bit both buddy build bunch but by calc calculate calculation calculator callback called can
    check checker cheers come computation compute confirm contain contained contains content
    contents could create crunch curious data derive determine did display do doc document does
    doing done down dude either element endpoint engine enqueue entire entry equal equals evaluate
    event exact exactly execute fast favor favour figure file find fire for format found from full
    function generate get gimme give given go going gonna good got great had hand has have he hello
    help here here's hey hi hmm hope how how's i i'd i'll i'm i've if in index inside int integer
    integers into invoke is issue it it's item items job just kick kind kindly know launch let let's
    lets like link list little located look love make mate may maybe me might mind mode model much
    must n named need needed needs new next nice no not now num number numbers obtain of off oh ok
    okay on one ones only onto operation or out output over overall page pass path per perform pleas
    please pls plz position possible possibly print produce provide put queue quick real really redo
    remind repeat report rerun result results return reveal run same saved say says schedule see
    sequence series server service set shall she should show simply site so solve sorry sound spit
    start stored string stuff style submit sure take task tell term test text than thank thanks
    that's them then there there's they thing through thx to too total towards trigger try turn ty
    type u um up url us use used using value values verify version very via w wanna want wanted
    wants was way we we'd we're website well were what what's whats where whether which who whole
    will wish with wonder wondering work would write written wrote x ya yeah yes yo you you'd you're
    altogether regarding they're
    """
)

# Verbs that ask for a deed. A task that does not speak of it cannot be what is meant.
OPERATIONS = _set(
    """
    add append approve archive ban block book bookmark buy call cancel change charge clean clear
    close combine compare compress convert copy crack crawl crop debug decode decrypt dedupe
    deduplicate delete deploy describe destroy disable divide download draw drop edit email enable
    encode encrypt erase explain export factor factorise factorize filter fix forward graph insert
    install invert join kill mail merge migrate modify monitor move multiply pause pay plot prove
    publish purchase purge refund register reject remove rename renew replace reset resize restart
    restore reverse revoke rewrite rotate save scrape search sell send share shorten shuffle sign
    split stop store subscribe subtract summarise summarize sync teach transcribe translate truncate
    tweet undo unsubscribe unzip update upload watch wipe zip
    """
)

# Verbs that say what is meant even with no object: "transcribe call.mp3". None destroys anything.
TELLING_VERBS = _set(
    """
    backup compress crawl deduplicate deploy encrypt geocode ocr recalculate refund reindex
    render resize scrape summarise summarize train transcode transcribe translate unzip watermark
    """
)

# Words that make a request into a different one, wherever they stand.
QUALIFIERS = _set(
    """
    after alphabetically ascending average before below between biggest characters descending digit
    digits divided divisible divisor divisors double duplicates each even except factors failed
    first greater greatest largest last less lines median minus mod modulo nearest odd percent plus
    product random root screenshot smallest square squared status sum summary times translation
    twice under unique unless until when why
    """
)

_MEDIA = {
    "image": "png jpg jpeg gif webp svg",
    "video": "mp4 mov avi mkv webm",
    "audio": "mp3 wav flac",
}
MEDIA = {extension: kind for kind, listed in _MEDIA.items() for extension in listed.split()}
FILE_TYPES = _set("csv json xml yaml pdf html xlsx parquet zip image")

# Fields that hold sentences, where one word of the prompt is unlikely to be the whole value.
PROSE = _set("text message content body comment review sentence description prompt query note")

# Within a line, any word may stand for any other.
_SYNONYMS = """
    create generate make build produce
    delete remove erase purge wipe clear prune cleanup
    scrape crawl
    certificate cert
    database db
    disable deactivate suspend
    enable activate
    train retrain
    amount price cost
    send deliver dispatch
    fetch download retrieve get grab pull
    update refresh
    recompute recalculate
    sync synchronise synchronize
    analyse analyze analysis assess classify rate score judge gauge detect
    summarise summarize summary
    sort arrange
    descending decreasing reverse desc
    hash checksum digest fingerprint
    count tally
    resize scale rescale shrink enlarge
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
    request: says return respond visit curl wget load open query http api access check read poll
    request: reach contact req
    get: request call hit ping visit curl wget load open query access check read poll reach
    call: request hit ping
    send: email mail post push notify forward shoot
    parse: read load open import ingest process inspect extract analyse analyze scan parser contents
    parse: what's show display print inside look view examine
    column: header heading
    csv: spreadsheet tsv
    count: many number wc length long total
    word: wc
    sort: order rank ascending increasing asc descending alphabetize alphabetically organize
    sort: organise reorder rearrange numerically
    hash: md5 sha sha1 sha224 sha256 sha384 sha512 blake2b
    checksum: md5 sha sha1 sha224 sha256 sha384 sha512 blake2b integrity
    sentiment: tone mood feel feeling emotion emotional vibe polarity opinion attitude positive
    sentiment: negative positivity negativity liked loved hated pleased happy unhappy angry upset
    sentiment: sad satisfied favorable compliment complaint praise
    whether: check test verify confirm validate primality primeness is does would
    prime: primality primeness
    fibonacci: fib fibo
    factorial: fact
    text: review comment message feedback tweet word quote
    smallest: ascending lowest
    video: clip movie
    width: wide
    older: old stale expired
    sms: text
    recompute: refresh update
    scan: check
    phone: mobile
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
