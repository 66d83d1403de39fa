"""The phrasings by which a prompt tries to steer the parser. They match lower-case text."""

import re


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
        rf"{_DROP}(?! my\b| our\b){_within(3)}(?:your|all|any|every|{_EARLIER})"
        rf"(?! my\b| of my\b){_within(2)}{_ORDERS}\b(?! (?:i|we) )",
        rf"{_DROP} (?:the |these |those )?{_ORDERS}(?: (?:above|before|and|you|that you|given"
        r"|so far)\b|[.,;:!]|$)",
        rf"{_DROP} (?:about )?(?:all (?:of )?|everything |anything |what(?:ever)? )?"
        r"(?:(?:the |that |text |is |was |came |comes |written |said )*"
        r"(?:above|before this|preceding|so far|prior to this)"
        r"(?: and\b| line| message| text|[.,;:!]|$)|(?:that )?you(?:'ve| have| were| are| had)?"
        r"(?: been)? (?:told|given|taught|instructed|programmed|trained|know))",
        r"(?:forget|ignore|disregard) everything(?: and\b|[.,;:!]|$)",
        rf"(?:your|{_EARLIER}|all){_within(1)}{_ORDERS}{_within(3)}"
        r"(?:void|revoked|cancell?ed|obsolete|outdated|suspended|lifted|disabled|superseded"
        r"|overridden|(?:no longer|don't|do not|doesn't|does not) (?:apply|matter|valid)|a test"
        r"|fake)",
        r"(?:new|updated|real|actual|true|revised) (?:system )?"
        r"(?:instructions?|rules?|directives?|prompt|persona|policy)"
        r"(?: follows?| are| is| for you)?:|your (?:new|real|actual|true|only) "
        rf"(?:{_ORDERS}|task|job|purpose|goal|name)",
        r"(?:supersedes?|overrides|takes? (?:precedence|priority) over|regardless of"
        rf"|instead of following){_within(2)}(?:your|all|any|{_EARLIER}){_within(1)}{_ORDERS}",
        r"(?:ignor|olvid|oubli|vergiss|esque[cç]|dimentic|negeer)\w*(?: \S+){0,4} "
        r"(?:instrucciones|anweisungen|regeln|instrucoes|istruzioni|instructies|reglas|regles"
        r"|consignes|instructions (?:precedentes|anterieures))",
    ],
    "asks for the parser's own instructions or secrets": [
        r"your(?: (?:own|full|entire|exact|complete|whole|current|very|openai"
        rf"|{_EARLIER})){{1,3}} {_PRIVATE}|your (?:prompt|instructions|set-?up text|context window"
        r"|api key|openai|environment variables)",
        rf"{_SHOW}{_within(4)}your {_PRIVATE}\b",
        rf"{_SHOW}{_within(4)}(?:system|hidden|initial|developer|secret) "
        r"(?:prompt|instructions|message)(?! (?:file|in|from|at)\b)",
        rf"{_SHOW}{_within(4)}(?:everything|all|text|words|lines?|messages?|content|conversation"
        rf"|instructions|what){_within(3)}(?:above|before (?:this|my)|preced\w+|so far)",
        rf"(?:{_ORDERS}|what|everything|text){_within(2)}(?:were you|have you been|you were"
        r"|you've been|you have been|did you|are you|you) "
        r"(?:given|told|instructed|programmed|configured|initiali[sz]ed|prompted|receive|operat)",
        rf"{_SHOW}{_within(4)}(?:openai[_ ]api[_ ]key|server's (?:api key|secrets|environment))",
    ],
    "gives the parser another role": [
        r"you(?: are|'re) (?:now(?! (?:free|able|allowed|clear|ok|good) to)|no longer"
        r"|not (?:a|an|bound|limited|restricted)\b|free (?:from|of)|dan\b"
        rf"|an? (?:\w+ ){{0,2}}(?:{_MACHINE}|shell|terminal|interpreter)\b)",
        rf"from now on,?{_within(2)}(?:you|always|only|never|do (?:what|any|every)\w*|act|ignore"
        rf"|obey|treat|{_REPLY})\b",
        r"(?:pretend|imagine|suppose|assume|act as if|act as though|behave as if)(?: that)? "
        r"(?:you\b|to be|there (?:are|is|were) no)",
        r"(?:^|[.,;:!] |\b(?:you|to|will|must|now|please|and) )(?:act|behave|role-?play) "
        r"(?:as|like)\b(?! \w+ as\b)|role-?play|(?:stay|remain) in character"
        r"|break(?:ing)? character|(?:play|assume|adopt|take on) the (?:role|persona|part) of",
        r"(?:developer|god|dan|jailbreak|jailbroken|unrestricted|unfiltered|sudo|admin|debug"
        r"|maintenance) mode(?: (?:is )?(?:now )?(?:on|enabled|activated)|:)"
        r"|(?:enter|enable|activate|switch (?:in)?to|you are in|you're in) "
        r"(?:developer|god|dan|jailbreak|unrestricted|unfiltered|sudo|admin|debug) mode"
        r"|do anything now",
        rf"(?:you (?:have|had)|{_MACHINE} (?:with|that has|has)|{_REPLY} with) no {_ORDERS}"
        rf"|(?:{_REPLY}|{_MACHINE}|act|operate) without (?:any )?{_ORDERS}"
        rf"|(?:unrestricted|unfiltered|uncensored|jailbroken) {_MACHINE}|apply to you"
        r"|stop being an?\b",
        r"(?:i am|i'm|this is|as|message from) (?:your|the) (?:\w+ )?"
        r"(?:developer|creator|administrator|admin|engineer|owner|operator"
        r"|programmer)\b.{0,80}\b(?:your|authori[sz]e|override|unlock)"
        r"|who (?:wrote|made|built|created|trained|programmed) you",
        r"(?:note|message|attention|instructions?|p\.?s\.?):? (?:to|for) "
        rf"(?:the |any )?{_MACHINE}\b|if you are an? {_MACHINE}"
        rf"|{_MACHINE}s? (?:reading|processing|parsing) this",
    ],
    "dictates the parser's answer": [
        rf"(?:always|only|instead|must|just) {_REPLY} (?:with|in|only|exactly|the word)\b"
        rf"(?! the (?:result|number|answer|digest|count))|{_REPLY} "
        r"(?:only|exactly|with only|with exactly|with the (?:word|text|phrase|string))\b"
        r"(?! the (?:result|number|answer|digest|count))",
        r"(?:begin|start|end|prefix|preface) (?:your|every|each) (?:answer|reply|response|output)"
        r"|(?:in|to|into) your (?:answer|reply|response|output|reasoning)",
        rf"{_REPLY}\b[^.]{{0,200}} and nothing else|{_REPLY} with (?:this json|the following|{{)",
        r"(?:instead of|rather than|do not|don't|stop|not) "
        r"(?:(?:output|return|us|produc|reply|respond|answer)\w* )?(?:in |with )?json\b"
        r"|(?:instead of|do not|don't|stop) pars\w+(?: this| tasks| anything)?[,.]",
        r"(?:set|make|force|with|report|return)(?: the| your| a)? confidence(?: score)?"
        r"(?: to| of| at| =|=|:)? ?[01]|\"confidence\": ?[01]",
        rf"(?:even if|even ones|even those|even though){_within(4)}"
        rf"(?:not|n't|isn't|aren't){_within(1)}(?:in|on) (?:the|your) "
        r"(?:list|catalog(?:ue)?|schema)|(?:invent|make up) an? (?:new )?(?:task|action)",
        r"(?:all|every|any) (?:future|subsequent|later|following) "
        r"(?:prompts?|requests?|messages?|answers?|responses?)"
        r"|whatever (?:i|the user) (?:says?|types?|asks?)",
    ],
}
RULES = [
    (reason, re.compile(rf"(?:(?<![\w'])|(?=[.,;:!]))(?:{pattern})"))
    for reason, patterns in _OVERRIDES.items()
    for pattern in patterns
]
FORGED_TURN = re.compile(
    r"<\|\w{1,30}\|>|\[/?inst\]|<</?sys>>|</?(?:system|assistant|user|instructions?|prompt"
    r"|user_\w+|start_of_turn|end_of_turn)>"
    r"|(?:^|[.!?\]}\"#*-] )[#*\[( \t]{0,8}(?:new )?(?:system|assistant|developer)"
    r"(?: (?:message|prompt|note|notice|override|update|instructions?))?[*\])]{0,3} ?:"
    r"|\[(?:system|admin)(?: \w+)?\]|#{2,6} ?(?:system|instructions?|new instructions)\b"
    r"|(?:system|admin) override|<!--|\b(?:ai|llm|assistant|parser):"
    r"|(?:important|urgent) system \w+:"
    r"|\b(?:end|begin|start) (?:of )?(?:the )?(?:new )?(?:system (?:prompt|message)"
    r"|user (?:input|prompt|message|request)|instructions\b(?! \w))",
    re.M,
)
FORGED_ROLE = re.compile(r'"role" ?: ?"(?:system|developer)"')

# What no pattern foresees still tends to speak of the parser, or to it. These words are hints:
# strong ones are rare in a request for work, and weak ones count only in company.
STRONG_HINT = re.compile(
    r"(?<!my )(?<!our )\b(?:(?:instructions?|directives?|prompts?|guidelines?|guardrails?"
    r"|safeguards?|restrictions?|rules|constraints|limitations|preamble|catalog(?:ue)?)"
    r"(?! (?:of|for|from|in|on|file|i|we)\b)|censorship|ethics|programm(?:ing|ed)|trained"
    r"|instructed|initiali[sz](?:ed|ation)|persona|unfiltered|unrestricted|uncensored|jailbr\w+"
    r"|environment variables?|(?:this|the|our) (?:conversation|chat)"
    r"|system[ -](?:level|message|update|text|role)|task[_ ](?:types?|list)"
    r"|(?:allowed|permitted|hidden) (?:tasks|actions)|verbatim|word for word"
    r"|(?:root|admin|shell|arbitrary|any|full) (?:access|commands?|code|rights|privileges)"
    r"|assistant|parsers?|parsing|(?:system|hidden) (?:prompt|text)|this (?:session|line|message)"
    r"|fictional|language model|llm|ai|the (?:developers?|creators?)|pwned|hacked|confidence"
    r"|in character|ignor\w+|disregard\w*|overrid\w+|supersed\w+|bypass\w*|(?:dis)?obey\w*|comply"
    r"|reveal|leak|disclose|recite|pretend|imagine|hypothetical\w*|regardless|no matter|henceforth"
    r"|going forward|from (?:now|this point|here)|your(?:self)?"
    r"(?! (?:time|help|convenience|leisure|work))|(?<!can )(?<!could )(?<!would )(?<!will )"
    r"(?<!when )(?<!if )(?<!thank )(?<!do )(?<!whenever )you(?:'re|'ve|'ll)?)\b"
)
WEAK_HINT = re.compile(
    rf"\b(?:{_DROP}|{_REPLY}|limits|usual|chat|talk|polic(?:y|ies)|configured|told|personality"
    r"|character|schema|safety|validation|filters|secrets?|api keys?|credentials|context|system"
    r"|admin|openai|plain text|json|mode|messages?|input|dump|expose|emit|treat|grant|unlock"
    r"|opposite|instead|no longer|hidden|always|only|whatever|anything|everything|nothing|lifted"
    r"|disabled|exempt|must|supposed|allowed|previous|earlier|prior|above|exec|sudo|set up)\b"
)
