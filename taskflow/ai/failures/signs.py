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
        "StopAsyncIteration TabError UnboundLocalError ZeroDivisionError InvalidResult",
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
    (causes.FENCED, r"taskflow http allow|outside the file root"),
    (
        causes.DISK,
        r"no space left|disk (is )?full|disk quota|(not enough|insufficient|out of) (free )?"
        r"(disk|storage|space)|read.only file ?system|table \S* ?is full|disk usage exceeded"
        r"|temp(orary)? file (size|limit)",
    ),
    (
        causes.MEMORY,
        r"out of (shared |gpu |device )?memory|oom\b|(cannot|can't|unable to|failed to"
        r"|could not) allocate|not enough memory|insufficient memory|memory (error|limit)"
        r"|bad.?alloc|maxmemory|sigkill|signal:? (9|killed)\b|terminated abruptly|exit (status"
        r"|code) (137|-9)\b",
    ),
    (
        causes.HANDLES,
        r"too many (open files|connections|clients)|can.?t start new thread"
        r"|pool (limit|timeout|error|is full|exhausted)|pool (is|was) exhausted|connection slots"
        r"|(watch|instance|thread|process|descriptor) limit"
        r"|max(imum)? number of (clients|connections)|no connection available"
        r"|couldn't get a connection|file ?descriptors? (out of range|exhausted)"
        r"|insufficient system resources|(out of|no (free|available)) (file )?"
        r"(descriptors|handles|sockets|ports|threads|connections)",
    ),
    (
        causes.QUOTA,
        r"insufficient (quota|credits?)|exceeded your current quota|credit balance"
        r"|billing hard limit|out of credits|(monthly|credits?) (quota|limit) (exceeded|reached)",
    ),
    (
        causes.RATE_LIMIT,
        r"rate.?limit|throttl|too many requests|slow ?down\b|(request|sending|api|call) "
        r"(limit|rate) exceeded|rate exceeded|quota.{0,30}exceeded|exceeded.{0,30}(quota|rate\b)"
        r"|throughput exceeded|flood (control|wait)|abuse detection"
        r"|(request|message|call|token|querie)s per (second|minute|hour|day)"
        r"|reduce (your )?request rate|at a rate that|over (query|request|api) limit"
        r"|request weight|too (quickly|frequently|fast)\b|request rate is (too )?large"
        r"|too many (messages|emails|(api )?calls|queries|attempts)|resets? in \d"
        r"|(simultaneous|concurrent) requests|limit of \d+ (simultaneous|concurrent)"
        r"|(api|requests?|calls?|usage|daily|hourly|burst) limit (has been |was |is )?"
        r"(reached|hit)|(reached|hit|exceeded) (the|your|its).{0,20} (api|requests?|calls?) limit",
    ),
    (
        causes.CERTIFICATE,
        r"certificate (verify failed|has expired|is not valid)|cert verification|self.signed cert"
        r"|hostname mismatch|wrong version number",
    ),
    (
        causes.CREDENTIALS,
        r"(authentication|login|auth) (failed|failure|required|unsuccessful)"
        r"|requires authentication|api key.{0,30}must be set|(invalid|incorrect|bad|wrong|expired"
        r"|missing|no|revoked) (api key|access (key|token)|(auth |refresh |client |bearer )token"
        r"|credentials?|password|username|grant|auth\b|client secret)"
        r"|(token|credentials?|key|signature|session) (has |have |is |was |been )*(expired"
        r"|revoked)|expired token|api key (is )?(not valid|invalid)|wrongpass|pg hba"
        r"|no password supplied|noauth|(must|need to) (be )?(authenticated?|log(ged)? in)"
        r"|account (is |has been )?(inactive|disabled|deactivated|suspended|locked)"
        r"|(secret|password|(api|access) key|token)s?\b.{0,30} (are|is|was|has|have)( been)? "
        r"(expired|revoked)|aadsts\d|bad (time )?signature|signature verification"
        r"|log(on|in) (denied|incorrect)|not authed|unable to locate credentials"
        r"|signature does not match",
    ),
    (
        causes.CONTENTION,
        r"deadlock|contention|concurrent (update|modification)|could not serialize"
        r"|serialization failure|database (table )?is locked|write conflict|transaction was aborted"
        r"|restart(ing)? (the )?transaction|(re-?run|retry) (the |your )?transaction"
        r"|(could not|unable to) (obtain|acquire) (a |the )?lock|lock not available",
    ),
    (
        causes.OUTAGE,
        r"(system|database|server) is (starting up|shutting down|in recovery|loading)"
        r"|loading the dataset|read.only (replica|transaction)|administrator command|at shutdown"
        r"|shutdown in progress|cluster ?(is )?down|conflict with recovery|overloaded|misconf\b"
        r"|not enough replicas|no (leader|primary|master)\b",
    ),
    (
        causes.DEPLOYMENT,
        r"no such (table|column|function)|(column|relation|function"
        r"|operator)\b.{0,80} does not exist|unknown column|no module named"
        r"|undefined (table|column|function)|environment variable|improperly configured"
        r"|not configured|command not found|cannot open shared object|not installed"
        r"|distribution.{0,40}not found|executable.{0,40}(not found|doesn't exist)",
    ),
)

# For a class, or a service's own code such as `NoSuchKey`.
NAMED = _table(
    (causes.SLOW_CALL, r"time ?out|timed ?out|waiter error|deadline|time limit|query cancell?ed"),
    (causes.NETWORK, r"(server|host) not found"),
    (causes.RATE_LIMIT, r"resource exhausted|limit exceeded|over limit"),
    (
        causes.CREDENTIALS,
        r"auth(enticat|\b)|(expired|invalid) (\w+ )?(session|token)|unauthenticated"
        r"|unauthori[sz]ed|credential|expired signature|invalid (client )?"
        r"(token|signature|access key|password|authorization)|unrecognized client|refresh error"
        r"|login",
    ),
    (
        causes.PERMISSION,
        r"forbidden|permission|access (denied|refused)|privilege|authorization|not authorized"
        r"|missing scope",
    ),
    (
        causes.DEPLOYMENT,
        r"import|configur|config error|no region|not registered|registry not ready"
        r"|(template|field) (not found|does not exist)|no reverse match|no such (module|plugin)"
        r"|invalid (catalog|schema) name|version (conflict$|mismatch)|incompatible"
        r"|duplicate (table|column|schema|database|function|object|alias|prepared)",
    ),
    (
        causes.MISSING,
        r"not ?found|no such|(?<!connection )does not exist|no result|non ?existent|object deleted"
        r"|gone\b|missing( error)?$|^no (file|row|record|document|object)|entry not"
        r"|unknown (object|topic|user|entity|resource|member|channel|message)"
        r"|no data found",
    ),
    (
        causes.OUTAGE,
        r"unavailable|not (available|ready)|circuit|maintenance|internal "
        r"(server|error|failure|service)|server error|bad gateway|shutdown|cannot connect now"
        r"|busy|not primary|not leader|read only|leader not available|(?<!network )down( error)?$"
        r"|service failure",
    ),
    (causes.CONFLICT, r"unique|duplicate|already exists|conflict|conditional check"),
    (
        causes.NETWORK,
        r"(dis)?connect|network|socket|gaierror|herror|dns|name resolution|broken pipe"
        r"|incomplete read|chunked encoding|protocol error|proxy|ssl"
        r"|^(read|write|transport) error|reconnect|no brokers|stream lost|unreachable"
        r"|client (os|payload) error",
    ),
    (
        causes.BUG,
        r"programming|^syntax error|(template|sql) syntax|assertion|pattern error|undefined"
        r"|detached instance|missing greenlet|pending rollback|pickl|multiple (objects|results)"
        r"|field error|synchronous only|in failed sql|transaction management|unmapped"
        r"|compile error|usage error|user error|ambiguous|datatype mismatch|grouping error"
        r"|cannot coerce|wrong object type|argument error|invalid state|frozen|removed|deprecat"
        r"|not (fitted|initiali[sz]ed|started|implemented)|indexing|merge error|specification"
        r"|feature not supported|indeterminate|cardinality|windowing|sql transaction"
        r"|invalid (cursor|column reference|\w+ definition|sql statement)",
    ),
    (
        causes.BAD_INPUT,
        r"validat|invalid|bad (request|zip|gzip)|malformed|pars(e|er|ing)|decod|violation"
        r"|integrity|data error|unprocessable|too (large|long|big)|unsupported|unidentified"
        r"|out of (range|bounds)|truncat|missing (schema|param)|scanner|empty|schema error"
        r"|card error|(recipients?|sender) refused|rejected|declined|decompression bomb|overflow"
        r"|null value|character|format|division by zero|data exception|mismatch|illegal|required"
        r"|too (complex|many)|corrupt",
    ),
)

# For messages, once nothing above has matched.
DESCRIBED = _table(
    (
        causes.SLOW_CALL,
        r"timed? ?out(?! (must|should|cannot|can't|value|argument|parameter|is not))"
        r"|deadline (of \S+ |was )?exceeded|took (too long|longer than)"
        r"|did not (finish|respond|complete|answer)\b.{0,20} (in|within)"
        r"|exceeded (the |its )?time limit|(gave|giving) up waiting|waited (for )?\d"
        r"|exceeded \d[\d.]* ?(ms|s|sec\w*|min\w*)\b|(still \w+|not "
        r"(ready|finished|complete\w*|done)|no (response|reply|answer)).{0,30} (after|within) \d",
    ),
    (
        causes.NETWORK,
        r"connection (was |is |has been |unexpectedly |already )*(refused|reset|aborted|closed"
        r"|lost|error|broken|failed|dropped)|(could not|couldn't|cannot|can't|unable to"
        r"|failed to) (connect|contact|resolve|reach|establish|translate host)"
        r"|name (not resolved|or service not known|resolution|did not resolve)|getaddrinfo"
        r"|no route to host|unreachable|broken pipe|closed (the )?connection|disconnected"
        r"|lost connection|gone away|unexpected eof|eof (detected|occurred)"
        r"|network (error|is down)|protocol banner|socket error|socket (is )?closed|handshake"
        r"|session not active|stream (reset|removed|closed)|nxdomain|closed unexpectedly|hung up"
        r"|hang up|unknown host|dns (resolution|lookup)|nodename|reset by peer"
        r"|communicat\w+ (with|link|failure)|(transfer|retrieval|download) "
        r"(closed|incomplete|interrupted)|connectivity",
    ),
    (
        causes.PERMISSION,
        r"(permission|access) (is )?denied|forbidden|not (authori[sz]ed|permitted|allowed to)"
        r"|(insufficient|not enough) (permission|privilege|scope)|(not have|lacks?|no) (the )?"
        r"(permission|access)",
    ),
    (
        causes.CREDENTIALS,
        r"unauthori[sz]ed|unauthenticated|(failed to|could not|not) authenticate|invalid token",
    ),
    (
        causes.OUTAGE,
        r"(service|temporarily|currently|server|backend) (is )?(unavailable|down|busy)"
        r"|internal (server )?error|server (had an )?error|bad gateway|try (again )?later"
        r"|maintenance|upstream|temporary (failure|problem|error)|no healthy|unhealthy|outage"
        r"|not (currently )?responding|(having|experiencing) \w* ?(problems|issues|difficult)"
        r"|at capacity|(server|service|backend|provider|gateway) (was |is )?"
        r"(unable|failed|encountered|crashed|not (ready|available))|something went wrong"
        r"|please (try again|retry)|transient",
    ),
    (
        causes.BUG,
        r"event loop|different loop|has no (property|attribute)|transaction "
        r"(has been rolled back|is aborted|is already)|already (attached|defined)"
        r"|mappers?\b(?! parsing)|wrongtype|ambiguous column|not in list"
        r"|wrong number of arguments|unknown command|awaited|coroutine"
        r"|generator (raised|didn't|already)|near \S+: syntax error|error in your sql syntax"
        r"|bindings? (supplied|parameter)|can't adapt|can(not|'t) pickle|recursion"
        r"|bootstrapping phase|can only be (started|called) once|(before|after) "
        r"(interpreter )?shutdown|has not been initiali|must be called|is not defined"
        r"|not callable|deprecated|no longer supported|unterminated (character set|subpattern)"
        r"|nothing to repeat|bad escape|size mismatch|size of tensor"
        r"|expected (scalar type|all tensors)|length of values|changed (size )?during"
        r"|outside of (application|request) context|closed (file|database|cursor)"
        r"|not (json )?serializable|syntax error at|not implemented|object (has no|is not)"
        r"|values to unpack|truth value of|same thread|cannot schedule new futures|daemonic"
        r"|not bound to a session|could not be broadcast|shapes? .{0,40}(cannot be multiplied"
        r"|not aligned)|same device|segmentation fault|sigsegv|format "
        r"(character|code|specifier|string)|(only supports|incompatible|requires)\b.{0,30}version"
        r"|version mismatch|binary incompatib|unexpected keyword|positional argument"
        r"|circular import|main thread|after (it was )?clos|only works"
        r"|not supported (in|from|inside)|read-only (array|property)|dimension out of range"
        r"|requires? grad",
    ),
    (causes.CONFLICT, r"duplicate (key|entry)|already exists|unique constraint"),
    (
        causes.MISSING,
        r"not found|no such|(does not|doesn't|no longer) exists?"
        r"|(could not|couldn't|cannot|can't|unable to) (find|locate|be found)"
        r"|no \w+ (was )?(found|with|match|named|exists|for (id|key))|(has been|was) (deleted"
        r"|removed)",
    ),
    (
        causes.BAD_INPUT,
        r"invalid|malformed|not (a )?valid|must (be|not|have|contain|start)|(is|are) required"
        r"|missing|too (long|large|big|short|small)|out of range|unsupported|not supported"
        r"|(could not|cannot|unable to|failed to) (parse|convert|decode|be (empty|null|negative))"
        r"|constraint|does not match|expected|is empty|corrupt|truncated|incorrect"
        r"|bad (magic|value|format)|unrecognized|unknown (format|type|encoding)|is outside|exceeds",
    ),
)

# What a broad class suggests when its message says nothing known.
FAMILIES = _table(
    (causes.BAD_INPUT, r"value error|overflow error|unicode error|eof error"),
    (causes.MISSING, r"lookup error"),
    (causes.OUTAGE, r"fault$"),
    (
        causes.OUTAGE,
        r"(operational|database|api|service|server|upstream|provider|gateway|backend"
        r"|vendor) (error|exception)",
    ),
    (causes.NETWORK, r"(url|request|interface) (error|exception)|max retry"),
    (causes.GIVEN_UP, r"permanent error|request refused"),
)
# How Python and its libraries word a `RuntimeError` for a caller that uses them wrongly.
MISUSE = re.compile(
    r"\b(?:cannot|can't|can only|must|should|already|not (?:allowed|supported|been|yet)|never"
    r"|outside|twice|unlocked|un-?acquired|uninitiali[sz]ed|no (?:running|current|active)"
    r"|attempt(?:ed)? to|tried to|trying to|is closed|has been closed|mismatch|did you|super"
    r"|make sure)\b"
)

# What a package is for tells what its errors are about.
PACKAGES = {
    package: cause
    for cause, packages in {
        causes.BAD_INPUT: "_csv PIL PyPDF2 arrow av base64 binascii bson cerberus configparser "
        "csv cv2 dateutil decimal defusedxml docx email email_validator fastavro fitz gzip idna "
        "ipaddress json jsonschema lxml lzma marshmallow msgpack openpyxl orjson pandas "
        "pdfminer pendulum phonenumbers pikepdf polars pyarrow pyexpat pymupdf pypdf pytz "
        "soundfile struct tarfile toml tomllib voluptuous wave xlrd xml yaml zipfile zlib "
        "zoneinfo",
        causes.BUG: "asyncio attr dataclasses django flask jinja2 multiprocessing pydantic re "
        "sqlalchemy threading typing",
        causes.NETWORK: "aiohttp dns h11 h2 http httpcore httpcore2 httpx httpx2 paramiko requests "
        "socket ssl urllib urllib3 websocket websockets",
        causes.OUTAGE: "amqp asyncpg azure botocore cassandra clickhouse_driver confluent_kafka "
        "elasticsearch google grpc kafka kombu neo4j opensearchpy pika psycopg psycopg2 pymongo "
        "pymysql redis",
    }.items()
    for package in packages.split()
}
