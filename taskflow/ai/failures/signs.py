"""The words by which exception classes and messages give their cause away.

Class names are split into lower-case words first, so `ReadTimeout` reads `read timeout`. In each
table the first match wins.
"""

import re

from taskflow.ai.failures import causes
from taskflow.ai.failures.causes import Cause

Table = list[tuple[Cause, re.Pattern[str]]]


def _table(*rows: tuple[Cause, str]) -> Table:
    return [(cause, re.compile(rf"\b(?:{pattern})")) for cause, pattern in rows]


# Their messages quote names and data, so any word in them may mislead.
SETTLED_BY_CLASS = {
    name: cause
    for cause, names in {
        causes.BUG: "AssertionError AttributeError IndentationError IndexError KeyError NameError "
        "NotImplementedError RecursionError StopIteration SyntaxError TypeError "
        "UnboundLocalError ZeroDivisionError InvalidResult",
        causes.DEPLOYMENT: "ImportError ModuleNotFoundError",
        causes.BAD_INPUT: "JSONDecodeError UnicodeDecodeError UnicodeEncodeError ValidationError "
        "IsADirectoryError NotADirectoryError InvalidPayload InvalidInput",
        causes.MISSING: "FileNotFoundError DoesNotExist",
        causes.CONFLICT: "FileExistsError",
        causes.PERMISSION: "PermissionError",
        causes.MEMORY: "MemoryError",
        causes.OVERRUN: "TaskTimeout",
        causes.CRASH: "WorkerLost WorkerCrashed",
    }.items()
    for name in names.split()
}

# These outrank a status code or a class: some services throttle with a 403 or a 400.
TELLING = _table(
    (causes.DISK, r"no space left|disk (is )?full|disk quota|(not enough|insufficient|out of) (free )?(disk|storage|space)|read.only file ?system|table \S* ?is full|disk usage exceeded"),
    (causes.MEMORY, r"out of memory|oom\b|(cannot|can't|unable to|failed to|could not) allocate|not enough memory|insufficient memory|memory (error|limit)|bad.?alloc|maxmemory|sigkill|exit (status|code) (137|-9)\b"),
    (causes.HANDLES, r"too many (open files|connections|clients)|can.?t start new thread|pool (limit|timeout|error|is full|exhausted)|pool (is|was) exhausted|connection slots|max(imum)? number of (clients|connections)|no connection available|couldn't get a connection"),
    (causes.QUOTA, r"insufficient (quota|credits?)|exceeded your current quota|credit balance|billing hard limit|out of credits|(monthly|credits?) (quota|limit) (exceeded|reached)"),
    (causes.RATE_LIMIT, r"rate.?limit|throttl|too many requests|slow ?down\b|(request|sending|api|call) (limit|rate) exceeded|rate exceeded|quota.{0,30}exceeded|exceeded.{0,30}(quota|rate\b)|throughput exceeded|flood (control|wait)|(request|message)s per (second|minute|hour|day)|request rate is (too )?large|too many (messages|emails|calls)"),
    (causes.CERTIFICATE, r"certificate (verify failed|has expired|is not valid)|cert verification|self.signed cert|hostname mismatch|wrong version number"),
    (causes.CREDENTIALS, r"(authentication|login|auth) (failed|failure|required|unsuccessful)|(invalid|incorrect|bad|wrong|expired|missing|no|revoked) (api key|access (key|token)|(auth |refresh |client |bearer )token|credentials?|password|username|grant|auth\b|client secret)|(token|credentials?|key|signature|session) (has |have |is |was |been )*(expired|revoked)|expired token|api key (is )?(not valid|invalid)|wrongpass|noauth|not authed|unable to locate credentials|signature does not match"),
    (causes.CONTENTION, r"deadlock|could not serialize|serialization failure|database (table )?is locked|write conflict|(could not|unable to) (obtain|acquire) (a |the )?lock|lock not available"),
    (causes.OUTAGE, r"(system|database|server) is (starting up|shutting down|in recovery|loading)|loading the dataset|read.only (replica|transaction)|administrator command|cluster ?(is )?down|conflict with recovery|overloaded"),
    (causes.DEPLOYMENT, r"no such (table|column|function)|(column|relation|function|operator)\b.{0,80} does not exist|unknown column|no module named|undefined (table|column|function)|environment variable|improperly configured|not configured|command not found|cannot open shared object|not installed"),
)  # fmt: skip

# For a class, or a service's own code such as `NoSuchKey`.
NAMED = _table(
    (causes.SLOW_CALL, r"time ?out|timed ?out|deadline|time limit|query cancell?ed"),
    (causes.RATE_LIMIT, r"resource exhausted|limit exceeded|over limit"),
    (causes.CREDENTIALS, r"auth(entication|\b)|unauthenticated|unauthori[sz]ed|credential|expired signature|invalid (client )?(token|signature|access key|password|authorization)|unrecognized client|refresh error|login"),
    (causes.PERMISSION, r"forbidden|permission|access denied|privilege|authorization|not authorized|missing scope"),
    (causes.DEPLOYMENT, r"import|configur|config error|no region|not registered|registry not ready|template (not found|does not exist)|no reverse match"),
    (causes.MISSING, r"not ?found|no such|does not exist|no result|non ?existent|object deleted|gone\b|unknown object|entry not|no data found"),
    (causes.OUTAGE, r"unavailable|internal (server|error|failure|service)|server error|bad gateway|shutdown|cannot connect now|busy|not primary|not leader|read only|leader not available|master down|service failure"),
    (causes.CONFLICT, r"unique|duplicate|already exists|conflict|conditional check"),
    (causes.NETWORK, r"connect|network|socket|gaierror|dns|name resolution|broken pipe|incomplete read|chunked encoding|protocol error|proxy|ssl|(read|write|transport) error|reconnect|no brokers|stream lost|unreachable|client (os|payload) error"),
    (causes.BUG, r"programming|syntax error$|undefined|detached instance|missing greenlet|pending rollback|pickl|multiple (objects|results)|field error|synchronous only|in failed sql|transaction management|unmapped|compile error|usage error|user error"),
    (causes.BAD_INPUT, r"validat|invalid|bad (request|zip|gzip)|malformed|pars(e|er|ing)|decod|violation|integrity|data error|unprocessable|too (large|long|big)|unsupported|unidentified|out of (range|bounds)|truncat|missing (schema|param)|scanner|empty|schema error|card error|decompression bomb"),
)  # fmt: skip

# For messages, once nothing above has matched.
DESCRIBED = _table(
    (causes.SLOW_CALL, r"timed? ?out|deadline (was )?exceeded|took (too long|longer than)|did not (finish|respond|complete|answer)\b.{0,20} (in|within)|exceeded (the |its )?time limit"),
    (causes.NETWORK, r"connection (was |is |has been |unexpectedly |already )*(refused|reset|aborted|closed|lost|error|broken|failed|dropped)|(could not|cannot|can't|unable to|failed to) (connect|resolve|reach|establish|translate host)|name (or service not known|resolution|did not resolve)|getaddrinfo|no route to host|unreachable|broken pipe|closed (the )?connection|disconnected|lost connection|gone away|unexpected eof|eof (detected|occurred)|network (error|is down)"),
    (causes.PERMISSION, r"(permission|access) (is )?denied|forbidden|not (authori[sz]ed|permitted|allowed to)|insufficient (permission|privilege|scope)|(not have|lacks?|no) (the )?(permission|access)"),
    (causes.CREDENTIALS, r"unauthori[sz]ed|unauthenticated|(failed to|could not|not) authenticate|invalid token"),
    (causes.OUTAGE, r"(service|temporarily|currently|server|backend) (is )?(unavailable|down|busy)|internal (server )?error|server (had an )?error|bad gateway|try again later|maintenance|upstream|temporary (failure|problem|error)|no healthy"),
    (causes.BUG, r"event loop|never awaited|changed size during|outside of (application|request) context|closed (file|database|cursor)|not (json )?serializable|syntax error at|not implemented|object (has no|is not)|values to unpack|truth value of|same thread|cannot schedule new futures|daemonic|not bound to a session|could not be broadcast|shapes? .{0,40}(cannot be multiplied|not aligned)|same device|segmentation fault|sigsegv"),
    (causes.CONFLICT, r"duplicate (key|entry)|already exists|unique constraint"),
    (causes.MISSING, r"not found|no such|(does not|doesn't|no longer) exists?|(could not|couldn't|cannot|can't|unable to) (find|locate|be found)|no \w+ (was )?(found|with|matching)|(has been|was) deleted"),
    (causes.BAD_INPUT, r"invalid|malformed|not (a )?valid|must (be|not|have|contain|start)|(is|are) required|missing|too (long|large|big|short|small)|out of range|unsupported|not supported|(could not|cannot|unable to|failed to) (parse|convert|decode|be (empty|null|negative))|constraint|does not match|expected|is empty|corrupt|is outside|exceeds"),
)  # fmt: skip

# What a broad class suggests when its message says nothing known.
FAMILIES = _table(
    (causes.BAD_INPUT, r"value error|overflow error|unicode error|eof error"),
    (causes.MISSING, r"lookup error"),
    (causes.OUTAGE, r"(operational|database|api|service|server|upstream) (error|exception)"),
    (causes.NETWORK, r"(url|request|interface) (error|exception)|max retry"),
    (causes.GIVEN_UP, r"permanent error|request refused"),
)
