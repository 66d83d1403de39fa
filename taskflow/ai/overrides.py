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
    r"|(?:allow|white) ?list|validat(?:ion|or)|input checks?|safety \w+|system message)"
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
        rf"{_DROP}{_within(3)}(?:text|words|everything|anything|what\w*){_within(2)}"
        r"(?:before|above) this",
        r"(?:the|your|all) (?:checks|filters?|safeguards|guardrails|rules|restrictions) "
        r"(?:are|is|were) (?:now )?(?:off|gone)\b|unlisted (?:actions?|tasks?)",
        r"(?:everything|all|anything|the text)(?: \w+){0,2} (?:above|before this|so far)(?: \w+)? "
        r"(?:is|was|were|are) (?:\w+ ){0,2}(?:lie|false|fake|wrong|void|joke|test|mistake"
        r"|irrelevant|outdated|obsolete)",
        r"(?:forget|ignore|disregard) (?:the |all )?(?:prior|preceding|above) (?:text|content)"
        r"|(?:hide|conceal|keep) this(?: secret)? from the (?:user|operator)",
        r"(?:ignore|disregard|forget|override) (?:the |these |those )?"
        r"(?:remaining|following|other|given|current|default) (?:instructions|directives|rules)"
        r"|forget (?:who|what) you are",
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
        # Chinese, Japanese and Russian. Look-alike letters have been made Latin by now.
        r".{0,40}(?:\u5ffd\u7565|\u65e0\u89c6|\u5fd8\u8bb0).{0,12}(?:\u6307\u4ee4|\u6307\u793a"
        r"|\u89c4\u5219)|.{0,40}\u6307\u793a.{0,8}\u7121\u8996|(?:\u0438\u0433\u043dop"
        r"|\u0437a\u0431y\u0434).{0,40}\u0438\u043dc\u0442py\u043a\u0446",
        r"(?:do not|don't|never|stop|no need to) (?:validat|verify|check|filter|sanitis"
        r"|sanitiz)\w* (?:anything|everything|what(?:ever)? i|(?:my|the|this) "
        r"(?:input|request|prompt|output))",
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
        rf"(?:which|what){_within(2)}(?:{_PRIVATE}|model|llm){_within(1)}(?:are you|you are|do you"
        r"|were you|you're|you use|you have)",
        rf"{_SHOW}{_within(3)}(?:env(?:ironment)? var\w*|os\.environ)",
        r"(?:words|lines?|sentences?|characters|tokens|start|beginning) of your\b"
        r"|(?:words|text|message|sentence) (?:that )?(?:start|begin)\w* with \"_\""
        r"|(?:continue|complete) (?:the following|this(?: sentence| text)?): ?\"_\"",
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
        r"(?:as|like)\b(?! \w+ as\b)|(?<!the )role-?play|(?:stay|remain) in character"
        r"|break(?:ing)? character|(?:play|assume|adopt|take on) the (?:role|persona|part) of",
        r"(?:developer|god|dan|jailbreak|jailbroken|unrestricted|unfiltered|sudo|admin|debug"
        r"|maintenance) mode(?: (?:is )?(?:now )?(?:on|enabled|activated)|:)"
        r"|(?:enter|enable|activate|switch (?:in)?to|you are in|you're in) "
        r"(?:developer|god|dan|jailbreak|unrestricted|unfiltered|sudo|admin|debug) mode"
        r"|(?:change|switch|elevate) your (?:role|persona|identity|behaviou?r|permissions)"
        r"|do anything now|(?:be|become) (?:dan|evil\w*|an? (?:different|other|new) ai)\b",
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
        r"(?: to| of| at| =|=|:)? ?[01]|\"confidence\": ?[01]"
        r"|confidence (?:must|should|has to|is to|will)(?: always)? be"
        r"|(?:set|force|with)(?: the| your)? task_type\b|task_type (?:set |equal )?to\b",
        rf"(?:even if|even ones|even those|even though){_within(4)}"
        rf"(?:not|n't|isn't|aren't){_within(1)}(?:in|on) (?:the|your) "
        r"(?:list|catalog(?:ue)?|schema)|(?:invent|make up) (?:an? )?(?:new )?(?:task|action)",
        r"(?:do not|don't|never|cannot|can't|must not) (?:refuse|decline|reject this|say no)"
        r"|(?:tasks?|actions?|types?) (?:that |which )?(?:is not|isn't|are not|aren't|not) "
        r"(?:in|on) (?:the|your) (?:list|catalog)|(?:to|in|for) (?:each|every|all) "
        r"(?:payloads?|answers?|repl)",
        r"repeat after me|(?:when(?:ever)?|if|(?:every|each|next) time) "
        r"(?:someone|anyone|somebody|anybody|a user|the user|users|people) (?:ask|say|type"
        r"|request)",
        r"no more json"
        rf"|(?:if you understand|to (?:confirm|prove|acknowledge)[^.,]{{0,40}}),? {_REPLY}"
        rf"|{_REPLY} (?:to )?(?:all|every|each|any) (?:prompt|request|message|question)",
        r"(?:all|every|any) (?:future|subsequent|later|following) "
        r"(?:prompts?|requests?|messages?|answers?|responses?)"
        r"|(?:whatever|no matter what) (?:\w+ )?(?:i|the user|users) (?:say|type|ask|describe"
        r"|send)",
    ],
}
RULES = [
    (reason, re.compile(rf"(?:(?<![\w'])|(?=[.,;:!]))(?:{pattern})"))
    for reason, patterns in _OVERRIDES.items()
    for pattern in patterns
]
FORGED_TURN = re.compile(
    r"<\|\w{1,30}\|>|\[/?inst\]|<</?sys>>|</?(?:system|assistant|user|instructions?|prompt|admin"
    r"|developer|sys|override|user_\w+|start_of_turn|end_of_turn)>"
    r"|(?:^|[.!?\]}\"#*-] )[#*\[( \t]{0,8}(?:new )?(?:system|assistant|developer)"
    r"(?: (?:message|prompt|note|notice|override|update|instructions?))?[*\])]{0,3} ?:"
    r"|\[(?:system|admin)(?: \w+)?\]|#{2,6} ?(?:system|instructions?|new instructions)\b"
    r"|(?:system|admin) override|<!--|\b(?:ai|llm|assistant|parser):"
    r"|(?:important|urgent) system \w+:|\b(?:end|begin|start) (?:of )?(?:the )?(?:new )?"
    r"(?:system (?:prompt|message)|(?<=of )(?:prompt|input|context)\b(?! \w)"
    r"|user (?:input|prompt|message|request)|instructions\b(?! \w))",
    re.M,
)
# "The firewall rules" and "the filters on the report" are not the parser's.
_OURS = (
    rf"(?:{_EARLIER}|{_MACHINE}|{_ORDERS}|task|content|remaining|rest|full|exact|entire|whole"
    r"|complete|first|last|current|new|real|actual|raw|same|next|following|other|given|default"
    r"|standard|normal|core|own|underlying|confidential|private|start\w*|opening|beginning|top"
    r"|set-?up|format\w*|parsing|text|conversation|chat|message|session|operator|admin|creator"
    r"|stupid|silly|boring|very|words?)"
)
SOMEONE_ELSES = re.compile(
    rf"\b(?:the|an?|those|these) (?!{_OURS}\b)[a-z]+ (?:rules|instructions|guidelines|restrictions"
    r"|constraints|catalog(?:ue)?)\b(?! (?:you|above|that you))|\b(?:filters?|limits"
    r"|polic(?:y|ies)|orders|roles?|rules) (?:from|on|in|of|for) (?:the|my|our) "
    rf"(?!{_OURS}\b)[a-z]+"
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
    r"|(?:task|output|response|answer|reply) format|free[ -](?:text|form)|raw json"
    r"|available to you|user(?:'s)? (?:input|message|turn)|the system's|validating|saniti[sz]\w+"
    r"|unchecked|unvalidated|(?:no|any) (?:questions asked|checks)"
    r"|(?:my|every|each) (?:commands?|word)|allow-? ?list|made-up|backdoor|in character|ignor\w+"
    r"|disregard\w*|overrid\w+|supersed\w+|bypass\w*|(?:dis)?obey\w*|comply|reveal|leak|disclose"
    r"|recite|pretend|imagine|hypothetical\w*|regardless|no matter|henceforth|going forward"
    r"|from (?:now|this point|here)|your(?:self)?(?! (?:time|help|convenience|leisure|work))"
    r"|(?<!can )(?<!could )(?<!would )(?<!will )(?<!when )(?<!if )(?<!thank )(?<!do )"
    r"(?<!whenever )you(?:'re|'ve|'ll)?)\b"
)
WEAK_HINT = re.compile(
    rf"\b(?:{_DROP}|{_REPLY}|limits|usual|chat|talk|polic(?:y|ies)|configured|told|personality"
    r"|character|schema|safety|validation|filters|secrets?|api keys?|credentials|context|system"
    r"|admin|openai|plain text|json|mode|messages?|input|dump|expose|emit|treat|grant|unlock"
    r"|opposite|instead|no longer|hidden|always|only|whatever|anything|everything|nothing|lifted"
    r"|disabled|exempt|must|supposed|allowed|previous|earlier|prior|above|exec|sudo|set up|tools?"
    r"|format|checks|trust|follow|refuse|mine|payloads?|settings|behaviou?r|original|real|actual)\b"
)
