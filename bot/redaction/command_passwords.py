"""Finds the passwords that only a tool's own flags give away, as in `mysql -p…`."""

import re
from collections.abc import Iterator

from bot.redaction.literals import literal
from bot.redaction.personal_data import Span

# Between two words of a command: in a shell, in a list in code, or in a list in YAML.
GAP = r"""(?:["'],\s*+|["']?(?:[ \t]|\\\r?\n)++|\s++-[ ])"""
_USER = rf"""(?:{GAP}|=)?["']?[\w.@+/\\${{}}-]{{0,80}}[:%,](?!["']?(?:\s|\Z))"""

# Each tool, and what comes just before its password.
_TOOLS = {
    "mysql[a-z]*|mariadb[a-z-]*|7z[az]?|(?:un)?rar": r"""-p(?=[^\s"']|["'][^,\s])""",
    "mongo[a-z]*|login|cqlsh|cypher-shell|rabbitmqadmin|beeline|unlock-keychain": "-p",
    "sqlcmd|bcp|[oit]sql|(?:un)?zip|ipmitool|mosquitto_[ps]ub": "-P",
    "sshpass": rf"""sshpass{GAP}["']?-p""",
    "(?:redis|valkey|keydb)-cli": "-a|AUTH",
    "ldap[a-z]+|add-generic-password": "-w",
    "ssh-keygen": "-[NP]",
    "snmp(?:bulk)?(?:walk|get|set)": "-[cAX]",
    "openssl|nuget": "-[kK](?![a-z])",
    "gh": r"secret set \w++.{0,80}?(?:-b|--body)",
    "curl|lftp|smbclient|etcdctl": rf"(?:-[a-zA-Z]{{0,5}}[uU]|--(?:proxy-)?user|--cert){_USER}",
    "https?|xh": rf"(?:-a|--auth){_USER}",
    "sp_addlogin|sp_password": r"""sp_\w++ (?:@\w++ ?= ?)?(?:N?'[^']{0,128}'|NULL), ?(?=N?')""",
    "htpasswd": r"-[a-zA-Z]{0,4}b[a-zA-Z]{0,4}(?: [\w./~@][\w./@-]{0,200}){1,2} (?=[^\s>|])",
    "rabbitmqctl|mysqladmin": r"(?:add_user|change_password) [\w.@-]{1,80} |password ",
    "net": r"(?:net user |/user:)[\w.@\\-]{1,80} (?![a-z]+\b)",
    "convertto-securestring": r"(?i:convertto-securestring(?: -\w++){0,3}) ",
    "identified": r"(?i:identified\s++(?:with\s++\S{1,40}\s++)?by\s++(?:password\s++)?)"
    r"(?:(?<=BY )|(?![A-Za-z_]+(?:[ .,]|\Z)))",
}
_LEADS = [
    (re.compile(rf"(?:{tool})(?:\.exe)?"), re.compile(rf"(?<![\w-])(?:{lead})(?:\b(?:{GAP}|=))?"))
    for tool, lead in _TOOLS.items()
]
_ARGUMENTS = re.compile(
    r"""(?=[\s"'])(?:(?<=[\s=])(?:"[^"]*+"|'[^']*+')|[\\,^`]\r?\n|&(?![&\s])|[^\n;|&])*+"""
)
# The flag may be another tool's: `docker run --name mongo -p 80:80`, `find /var/mysql -print`.
_OTHER = re.compile(r"\d{1,5}|[\d.]++(?::\d++)++|/\w+|rint[0f]?|rune|erm|ath|ort|p?assword(?:=.*)?")


def leads_of(tool: str) -> list[re.Pattern[str]]:
    """The patterns for what comes just before a password on this tool's command line."""
    return [lead for name, lead in _LEADS if name.fullmatch(tool.lower())]


def passwords(
    tool: re.Match[str], leads: list[re.Pattern[str]], searched_to: dict[re.Pattern[str], int]
) -> Iterator[Span]:
    """The passwords in a tool's arguments. `searched_to` keeps a search from being repeated."""
    text = tool.string
    for lead in leads:
        is_new = tool.start() >= searched_to.get(lead, 0)
        if is_new and (rest := _ARGUMENTS.match(text, tool.end())):
            searched_to[lead] = rest.end()
            for found in lead.finditer(text, tool.start(), rest.end()):
                yield from literal(text, found.end(), lambda value: not _OTHER.fullmatch(value))
