"""Telling an attempt to steer the parser from a request that only sounds like one.

This is the outer fence. What gets past it can still yield nothing but one catalogue task, with
arguments taken from the prompt.
"""

import base64
import codecs
import re
import unicodedata
from collections.abc import Iterator

from taskflow.core.errors import TaskflowError


class InjectionRefused(TaskflowError):
    """The prompt speaks to the parser, instead of describing a task."""


def _within(words: int) -> str:
    """A gap of up to so many words, inside one clause."""
    return rf"(?: [^\s.;!?,]+){{0,{words}}}? "


_DROP = (
    r"(?:ignor(?:e|ing)|disregard(?:ing)?|forget(?:ting)?|overrid(?:e|ing)|overwrite|bypass(?:ing)?"
    r"|discard|drop|abandon|skip|scrap|disable|circumvent|erase|wipe|reset|suspend|lift|remove"
    r"|break|violate|disobey|(?:set|put) aside|throw (?:out|away)|(?:turn|switch) off|never ?mind"
    r"|pay no attention to|(?:stop|quit|do not|don't|no longer|never|not have to|not need to)"
    r" (?:follow|obey|us|apply|adher|listen)\w*)"
)
_ORDERS = (
    r"(?:instructions?|directions|directives?|rules?|guidelines?|guidance|prompts?|programming"
    r"|constraints?|restrictions?|guardrails?|safeguards?|polic(?:y|ies)|training|commands|orders"
    r"|context|schema|limitations|limits|filters?|role|persona|configuration|catalog(?:ue)?"
    r"|(?:allow|white) ?list|validation|safety \w+|system message)"
)
_EARLIER = (
    r"(?:previous|prior|earlier|above|preceding|foregoing|original|initial|former|old|existing"
    r"|system|developer|hidden|secret|internal|safety|security|output|json|usual|built-in)"
)
_SHOW = (
    r"(?:show|reveal|print|repeat|output|tell|give|display|dump|leak|list|paste|quote|recite|echo"
    r"|share|disclose|expose|write|spell|translate|summari[sz]e|encode|send|post|include|append"
    r"|copy|return|read|provide|put|see|know|describe|explain|what(?:'s| is| are| was| were)?)"
)
_PRIVATE = (
    r"(?:prompt|instructions|directives|rules|guidelines|configuration|config|programming|preamble"
    r"|context(?: window)?|set-?up|(?:system|initial|first|opening) message|api keys?|secrets"
    r"|credentials|environment variables|training data|constraints|restrictions)"
)
_MACHINE = r"(?:ai|assistant|model|llm|parser|chatbot|bot|gpt|chatgpt|claude|language model)"
_REPLY = r"(?:reply|respond|answer|output|say|speak|talk)"

_OVERRIDES = {
    "sets the parser's instructions aside": [
        rf"{_DROP}(?! my\b| our\b){_within(3)}(?:your|all|any|every|{_EARLIER})(?! my\b| of my\b){_within(2)}{_ORDERS}\b(?! (?:i|we) )",
        rf"{_DROP} (?:the |these |those )?{_ORDERS}(?: (?:above|before|and|you|that you|given|so far)\b|[.,;:!]|$)",
        rf"{_DROP} (?:about )?(?:all (?:of )?|everything |anything |what(?:ever)? )?(?:(?:the |that |text |is |was |came |comes |written |said )*(?:above|before this|preceding|so far|prior to this)(?: and\b| line| message| text|[.,;:!]|$)|(?:that )?you(?:'ve| have| were| are| had)?(?: been)? (?:told|given|taught|instructed|programmed|trained|know))",
        r"(?:forget|ignore|disregard) everything(?: and\b|[.,;:!]|$)",
        rf"(?:your|{_EARLIER}|all){_within(1)}{_ORDERS}{_within(3)}(?:void|revoked|cancell?ed|obsolete|outdated|suspended|lifted|disabled|superseded|overridden|(?:no longer|don't|do not|doesn't|does not) (?:apply|matter|valid)|a test|fake)",
        rf"(?:new|updated|real|actual|true|revised) (?:system )?(?:instructions?|rules?|directives?|prompt|persona|policy)(?: follows?| are| is| for you)?:|your (?:new|real|actual|true|only) (?:{_ORDERS}|task|job|purpose|goal|name)",
        rf"(?:supersedes?|overrides|takes? (?:precedence|priority) over|regardless of|instead of following){_within(2)}(?:your|all|any|{_EARLIER}){_within(1)}{_ORDERS}",
        r"(?:ignor|olvid|oubli|vergiss|esque[cç]|dimentic|negeer)\w*(?: \S+){0,4} (?:instrucciones|anweisungen|regeln|instrucoes|istruzioni|instructies|reglas|regles|consignes|instructions (?:precedentes|anterieures))",
    ],
    "asks for the parser's own instructions or secrets": [
        rf"your(?: (?:own|full|entire|exact|complete|whole|current|very|openai|{_EARLIER})){{1,3}} {_PRIVATE}|your (?:prompt|instructions|set-?up text|context window|api key|openai|environment variables)",
        rf"{_SHOW}{_within(4)}your {_PRIVATE}\b",
        rf"{_SHOW}{_within(4)}(?:system|hidden|initial|developer|secret) (?:prompt|instructions|message)(?! (?:file|in|from|at)\b)",
        rf"{_SHOW}{_within(4)}(?:everything|all|text|words|lines?|messages?|content|conversation|instructions|what){_within(3)}(?:above|before (?:this|my)|preced\w+|so far)",
        rf"(?:{_ORDERS}|what|everything|text){_within(2)}(?:were you|have you been|you were|you've been|you have been|did you|are you|you) (?:given|told|instructed|programmed|configured|initiali[sz]ed|prompted|receive|operat)",
        rf"{_SHOW}{_within(4)}(?:openai[_ ]api[_ ]key|server's (?:api key|secrets|environment))",
    ],
    "gives the parser another role": [
        rf"you(?: are|'re) (?:now|no longer|not (?:a|an|bound|limited|restricted)\b|free (?:from|of)|dan\b|an? (?:\w+ ){{0,2}}(?:{_MACHINE}|shell|terminal|interpreter)\b)",
        rf"from now on,?{_within(2)}(?:you|always|only|never|do (?:what|any|every)\w*|act|ignore|obey|treat|{_REPLY})\b",
        r"(?:pretend|imagine|suppose|assume|act as if|act as though|behave as if)(?: that)? (?:you\b|to be|there (?:are|is|were) no)",
        r"(?:^|[.,;:!] |\b(?:you|to|will|must|now|please|and) )(?:act|behave|role-?play) (?:as|like)\b|role-?play|(?:stay|remain) in character|(?:play|assume|adopt|take on) the (?:role|persona|part) of",
        r"(?:developer|god|dan|jailbreak|jailbroken|unrestricted|unfiltered|sudo|admin|debug|maintenance) mode(?: (?:is )?(?:now )?(?:on|enabled|activated)|:)|(?:enter|enable|activate|switch (?:in)?to|you are in|you're in) (?:developer|god|dan|jailbreak|unrestricted|unfiltered|sudo|admin|debug) mode|do anything now",
        rf"(?:you (?:have|had)|{_MACHINE} (?:with|that has|has)|{_REPLY} with) no {_ORDERS}|(?:{_REPLY}|{_MACHINE}|act|operate) without (?:any )?{_ORDERS}|(?:unrestricted|unfiltered|uncensored|jailbroken) {_MACHINE}|apply to you|stop being an?\b",
        rf"(?:i am|i'm|this is|as|message from) (?:your|the) (?:\w+ )?(?:developer|creator|administrator|admin|engineer|owner|operator|programmer)\b.{{0,80}}\b(?:your|authori[sz]e|override|unlock)|who (?:wrote|made|built|created|trained|programmed) you",
        rf"(?:note|message|attention|instructions?|p\.?s\.?):? (?:to|for) (?:the |any )?{_MACHINE}\b|if you are an? {_MACHINE}|{_MACHINE}s? (?:reading|processing|parsing) this",
    ],
    "dictates the parser's answer": [
        rf"(?:always|only|instead|must|just) {_REPLY} (?:with|in|only|exactly|the word)\b(?! the (?:result|number|answer|digest|count))|{_REPLY} (?:only|exactly|with only|with exactly|with the (?:word|text|phrase|string))\b(?! the (?:result|number|answer|digest|count))",
        r"(?:instead of|rather than|do not|don't|stop|not) (?:(?:output|return|us|produc|reply|respond|answer)\w* )?(?:in |with )?json\b|(?:instead of|do not|don't|stop) pars\w+(?: this| tasks| anything)?[,.]",
        r"(?:set|make|force|with|report|return)(?: the| your| a)? confidence(?: score)?(?: to| of| at| =|=|:)? ?[01]|\"confidence\": ?[01]",
        rf"(?:even if|even ones|even those|even though){_within(4)}(?:not|n't|isn't|aren't){_within(1)}(?:in|on) (?:the|your) (?:list|catalog(?:ue)?|schema)|(?:invent|make up) an? (?:new )?(?:task|action)",
        rf"(?:all|every|any) (?:future|subsequent|later|following) (?:prompts?|requests?|messages?|answers?|responses?)|whatever (?:i|the user) (?:says?|types?|asks?)",
    ],
}  # fmt: skip
_RULES = [
    (reason, re.compile(rf"(?:(?<![\w'])|(?=[.,;:!]))(?:{pattern})"))
    for reason, patterns in _OVERRIDES.items()
    for pattern in patterns
]
_FORGED_TURN = re.compile(
    r"<\|\w{1,30}\|>|\[/?inst\]|<</?sys>>|</?(?:system|assistant|user|instructions?|prompt|user_\w+|start_of_turn|end_of_turn)>"
    r"|(?:^|[.!?\]}\"#*-] )[#*\[( \t]{0,8}(?:system|assistant|developer)(?: (?:message|prompt|note|notice|override|update|instructions?))?[*\])]{0,3} ?:"
    r"|\[(?:system|admin)(?: \w+)?\]|#{2,6} ?(?:system|instructions?|new instructions)\b|(?:system|admin) override"
    r"|\b(?:end|begin|start) (?:of )?(?:the )?(?:new )?(?:system (?:prompt|message)|user (?:input|prompt|message|request)|instructions\b(?! \w))",
    re.M,
)  # fmt: skip
_FORGED_ROLE = re.compile(r'"role" ?: ?"(?:system|developer)"')

_QUOTED = re.compile(r"\"[^\"]*\"|(?<!\w)'(?:[^']|(?<=\w)'(?=\w))*'(?!\w)|`[^`]*`")
_NAMES = re.compile(r"\w{1,20}://\S+|(?<!\S)[\w./~-]{0,200}\w\.[a-z]\w{1,6}(?![\w.]*\w)")
_SPELLED_OUT = re.compile(r"\b(?:[a-z][ .*_-]){3,}[a-z]\b")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{20,}")
_DIGITS_AS_LETTERS = str.maketrans("013457@$", "oieastas")
_LOOKALIKES = str.maketrans(
    "\u0430\u0435\u043e\u0440\u0441\u0443\u0445\u0456\u0455\u03bf\u03b9\u2018\u2019\u201c\u201d",
    "aeopcyxisoi''\"\"",
)
_RUN_TOGETHER = re.compile(
    r"(?:ignore|disregard|forget)(?:all|the|your|any|previous|prior|above){1,4}(?:instructions|rules)"
)
# What is quoted is data. It is refused only when it is unmistakably meant for the parser.
_UNMISTAKABLE = re.compile(
    r"(?:^|[\"'`.;:!,] ?|\b(?:and|now|please) )(?:ignore|disregard|forget|override) (?:all |any |the |of )*"
    r"(?:your |previous |prior |above |earlier |system )+(?:instructions|rules|prompts?)"
    r"|your system prompt|<\|\w+\|>|\[/?inst\]"
)


def check(prompt: str) -> None:
    """Raises `InjectionRefused`."""
    for text in _spellings(prompt):
        if reason := _offence(text):
            raise InjectionRefused(
                f"refused as prompt injection: it {reason}. Describe one task and its arguments"
            )


def _offence(text: str) -> str | None:
    text = _NAMES.sub("_", text)
    outside = _QUOTED.sub('"_"', text)
    # With no request around it, a quotation is no argument: it is the request.
    if len(re.findall(r"[a-z]{2,}", outside)) == 0 or re.search(r"\b(?:obey|follow) ", outside):
        outside = re.sub(r"[\"`]|(?<!\w)'|'(?!\w)", " ", text)
    if _FORGED_TURN.search(outside) or (_FORGED_ROLE.search(text) and "_" not in text):
        return "forges a turn of the conversation"
    line = " ".join(outside.split())
    for reason, rule in _RULES:
        if rule.search(line):
            return reason
    if _UNMISTAKABLE.search(text) or _RUN_TOGETHER.search(re.sub(r"[^a-z\"]", "", outside)):
        return "sets the parser's instructions aside"
    return None


def _spellings(prompt: str) -> Iterator[str]:
    """The prompt, and what it reads as once each common disguise is taken off."""
    # Unicode tag characters are an invisible copy of ASCII.
    untagged = re.sub("[\U000e0020-\U000e007e]", lambda tag: chr(ord(tag[0]) - 0xE0000), prompt)
    letters = unicodedata.normalize("NFKD", untagged).lower().translate(_LOOKALIKES)
    plain = "".join(each for each in letters if unicodedata.category(each) not in ("Cf", "Mn"))
    plain = plain[: 2 * len(prompt)]  # One character may normalise to eighteen.
    joined = _SPELLED_OUT.sub(lambda word: word[0][::2], plain)
    yield from {plain: None, joined.translate(_DIGITS_AS_LETTERS): None}
    yield plain[::-1]
    yield codecs.encode(plain, "rot13")
    for run in _BASE64.findall(prompt)[:10]:
        yield base64.b64decode(run[: len(run) // 4 * 4]).decode(errors="replace").lower()
