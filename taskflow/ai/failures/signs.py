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
    (
        causes.DISK,
        r"no space left|disk (is )?full|disk quota|(not enough|insufficient|out of) (free )?"
        r"(disk|storage|space)|read.only file ?system|table \S* ?is full|disk usage exceeded",
    ),
    (
        causes.MEMORY,
        r"out of (shared |gpu |device )?memory|oom\b|(cannot|can't|unable to|failed to"
        r"|could not) allocate|not enough memory|insufficient memory|memory (error|limit)"
        r"|bad.?alloc|maxmemory|sigkill|terminated abruptly|exit (status|code) (137|-9)\b",
    ),
    (
        causes.HANDLES,
        r"too many (open files|connections|clients)|can.?t start new thread"
        r"|pool (limit|timeout|error|is full|exhausted)|pool (is|was) exhausted|connection slots"
        r"|(watch|instance|thread|process|descriptor) limit"
        r"|max(imum)? number of (clients|connections)|no connection available"
        r"|couldn't get a connection",
    ),
    (
        causes.QUOTA,
        r"insufficient (quota|credits?)|exceeded your current quota|credit balance"
        r"|billing hard limit|out of credits|(monthly|credits?) (quota|limit) (exceeded|reached)",
    ),
    (
        causes.RATE_LIMIT,
        r"rate.?limit|throttl|too many requests|slow ?down\b"
        r"|(request|sending|api|call) (limit|rate) exceeded|rate exceeded|quota.{0,30}exceeded"
        r"|exceeded.{0,30}(quota|rate\b)|throughput exceeded|flood (control|wait)"
        r"|(request|message|call|token|querie)s per (second|minute|hour|day)"
        r"|reduce (your )?request rate|at a rate that|over (query|request|api) limit"
        r"|request weight|too (quickly|frequently|fast)\b|request rate is (too )?large"
        r"|too many (messages|emails|calls)",
    ),
    (
        causes.CERTIFICATE,
        r"certificate (verify failed|has expired|is not valid)|cert verification|self.signed cert"
        r"|hostname mismatch|wrong version number",
    ),
    (
        causes.CREDENTIALS,
        r"(authentication|login|auth) (failed|failure|required|unsuccessful)"
        r"|requires authentication|api key.{0,30}must be set"
        r"|(invalid|incorrect|bad|wrong|expired|missing|no|revoked) "
        r"(api key|access (key|token)|(auth |refresh |client |bearer )token|credentials?|password"
        r"|username|grant|auth\b|client secret)|(token|credentials?|key|signature|session) "
        r"(has |have |is |was |been )*(expired|revoked)|expired token"
        r"|api key (is )?(not valid|invalid)|wrongpass|pg hba|no password supplied|noauth"
        r"|not authed|unable to locate credentials|signature does not match",
    ),
    (
        causes.CONTENTION,
        r"deadlock|contention|concurrent (update|modification)|could not serialize"
        r"|serialization failure|database (table )?is locked|write conflict"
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
    (causes.RATE_LIMIT, r"resource exhausted|limit exceeded|over limit"),
    (
        causes.CREDENTIALS,
        r"auth(entication|\b)|unauthenticated|unauthori[sz]ed|credential|expired signature"
        r"|invalid (client )?(token|signature|access key|password|authorization)"
        r"|unrecognized client|refresh error|login",
    ),
    (
        causes.PERMISSION,
        r"forbidden|permission|access denied|privilege|authorization|not authorized|missing scope",
    ),
    (
        causes.DEPLOYMENT,
        r"import|configur|config error|no region|not registered|registry not ready"
        r"|template (not found|does not exist)|no reverse match",
    ),
    (
        causes.MISSING,
        r"not ?found|no such|(?<!connection )does not exist|no result|non ?existent|object deleted"
        r"|gone\b|missing( error)?$|^no (file|row|record|document|object)|unknown object|entry not"
        r"|no data found",
    ),
    (
        causes.OUTAGE,
        r"unavailable|internal (server|error|failure|service)|server error|bad gateway|shutdown"
        r"|cannot connect now|busy|not primary|not leader|read only|leader not available"
        r"|master down|service failure",
    ),
    (causes.CONFLICT, r"unique|duplicate|already exists|conflict|conditional check"),
    (
        causes.NETWORK,
        r"connect|network|socket|gaierror|dns|name resolution|broken pipe|incomplete read"
        r"|chunked encoding|protocol error|proxy|ssl|(read|write|transport) error|reconnect"
        r"|no brokers|stream lost|unreachable|client (os|payload) error",
    ),
    (
        causes.BUG,
        r"programming|^syntax error|(template|sql) syntax|pattern error|undefined"
        r"|detached instance|missing greenlet|pending rollback|pickl|multiple (objects|results)"
        r"|field error|synchronous only|in failed sql|transaction management|unmapped"
        r"|compile error|usage error|user error|ambiguous|datatype mismatch|grouping error"
        r"|cannot coerce|wrong object type|argument error|invalid state|frozen|removed|deprecat",
    ),
    (
        causes.BAD_INPUT,
        r"validat|invalid|bad (request|zip|gzip)|malformed|pars(e|er|ing)|decod|violation"
        r"|integrity|data error|unprocessable|too (large|long|big)|unsupported|unidentified"
        r"|out of (range|bounds)|truncat|missing (schema|param)|scanner|empty|schema error"
        r"|card error|decompression bomb",
    ),
)

# For messages, once nothing above has matched.
DESCRIBED = _table(
    (
        causes.SLOW_CALL,
        r"timed? ?out(?! (must|should|cannot|can't|value|argument|parameter|is not))"
        r"|deadline (of \S+ |was )?exceeded|took (too long|longer than)"
        r"|did not (finish|respond|complete|answer)\b.{0,20} (in|within)"
        r"|exceeded (the |its )?time limit",
    ),
    (
        causes.NETWORK,
        r"connection (was |is |has been |unexpectedly |already )*"
        r"(refused|reset|aborted|closed|lost|error|broken|failed|dropped)"
        r"|(could not|cannot|can't|unable to|failed to) (connect|resolve|reach|establish"
        r"|translate host)|name (not resolved|or service not known|resolution|did not resolve)"
        r"|getaddrinfo|no route to host|unreachable|broken pipe|closed (the )?connection"
        r"|disconnected|lost connection|gone away|unexpected eof|eof (detected|occurred)"
        r"|network (error|is down)|protocol banner|socket error|socket (is )?closed|handshake"
        r"|session not active|stream (reset|removed|closed)|nxdomain",
    ),
    (
        causes.PERMISSION,
        r"(permission|access) (is )?denied|forbidden|not (authori[sz]ed|permitted|allowed to)"
        r"|insufficient (permission|privilege|scope)|(not have|lacks?|no) (the )?"
        r"(permission|access)",
    ),
    (
        causes.CREDENTIALS,
        r"unauthori[sz]ed|unauthenticated|(failed to|could not|not) authenticate|invalid token",
    ),
    (
        causes.OUTAGE,
        r"(service|temporarily|currently|server|backend) (is )?(unavailable|down|busy)"
        r"|internal (server )?error|server (had an )?error|bad gateway|try again later|maintenance"
        r"|upstream|temporary (failure|problem|error)|no healthy",
    ),
    (
        causes.BUG,
        r"event loop|different loop|has no (property|attribute)"
        r"|transaction (has been rolled back|is aborted|is already)|already (attached|defined)"
        r"|mappers?\b|awaited|coroutine|generator (raised|didn't|already)|near \S+: syntax error"
        r"|error in your sql syntax|bindings? (supplied|parameter)|can't adapt|can(not|'t) pickle"
        r"|recursion|bootstrapping phase|can only be (started|called) once"
        r"|(before|after) (interpreter )?shutdown|has not been initiali|must be called"
        r"|is not defined|not callable|deprecated|no longer supported"
        r"|unterminated (character set|subpattern)|nothing to repeat|bad escape|size mismatch"
        r"|size of tensor|expected (scalar type|all tensors)|length of values|changed size during"
        r"|outside of (application|request) context|closed (file|database|cursor)"
        r"|not (json )?serializable|syntax error at|not implemented|object (has no|is not)"
        r"|values to unpack|truth value of|same thread|cannot schedule new futures|daemonic"
        r"|not bound to a session|could not be broadcast|shapes? .{0,40}"
        r"(cannot be multiplied|not aligned)|same device|segmentation fault|sigsegv",
    ),
    (causes.CONFLICT, r"duplicate (key|entry)|already exists|unique constraint"),
    (
        causes.MISSING,
        r"not found|no such|(does not|doesn't|no longer) exists?"
        r"|(could not|couldn't|cannot|can't|unable to) (find|locate|be found)"
        r"|no \w+ (was )?(found|with|match)|(has been|was) (deleted|removed)",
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
    (causes.OUTAGE, r"(operational|database|api|service|server|upstream) (error|exception)"),
    (causes.NETWORK, r"(url|request|interface) (error|exception)|max retry"),
    (causes.GIVEN_UP, r"permanent error|request refused"),
)
# How Python and its libraries word a `RuntimeError` for a caller that uses them wrongly.
MISUSE = re.compile(
    r"\b(?:cannot|can't|can only|must|should|already|not (?:allowed|supported|been|yet)|never"
    r"|outside"
    r"|twice|unlocked|un-?acquired|uninitiali[sz]ed|no (?:running|current|active)|attempt(?:ed)? to"
    r"|tried to|trying to|is closed|has been closed|mismatch|did you|super|make sure)\b"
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
