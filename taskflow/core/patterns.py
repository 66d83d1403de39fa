"""What each of Taskflow's regular expressions asks for, so that an error need not show one."""

ANY_OTHER = "is not in the form that the task asks for"

RULES = {
    r"^[A-Za-z0-9_.-]{1,64}$": "must be 1 to 64 letters, digits or _.-",
    r"^[\w.:-]+$": "must be letters, digits or _.:-",
    r"^task_[A-Za-z0-9_.-]{1,75}$": "must be task_ and then 1 to 75 letters, digits or _.-",
    r"^https?://[^\s/]\S*$": "must be a URL that starts with http:// or https://, with no spaces",
    r"^[^\s.]+(\.[^\s.]+)*$": "must be a field's path, such as card or result.iban",
    r"^[^\x00-\x1f\x7f]+$": "must be one line, with no control characters",
    r"^[!-~]+$": "must be printable ASCII, with no spaces",
    r"^[!-~]{1,255}$": "must be 1 to 255 characters of printable ASCII, with no spaces",
    r'^[^"\r\n ]$': "must be one character, and not a quote, a space or a line break",
    r"^[^:]+:": "must be a key and a value, such as customer:acme",
    r"^[0-9]{1,9}$": "must be the next_cursor of the page before",
    r"^[A-Za-z0-9_]{1,80}$": "must be 1 to 80 letters, digits or _",
    r"^(0|-?[1-9][0-9]*)$": "must be an integer",
}
