"""What the name of a field, variable, flag or header says about its value."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from bot.redaction.invisible import ZERO_WIDTH

# An "identity" is a card or national id number; "personal" is a phone or bank account number.
Sensitivity = Literal["secret", "identity", "personal"]

_LONGEST = 80
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

# These patterns read a name as lower-case words with one space between them.
_FORM = (
    r"(?: (?:value|raw|plain|text|string|str|hash|hex|b|base|pem|json|data|header|confirm"
    r"|confirmation|new|old|prod|production|staging|dev|test|live|v))*$"
)
_ABOUT_A_SECRET = re.compile(
    r"^(?:no|has|is|use|ask|skip|require|requires|max|min|num) "
    r"|\b(?:page|next|continuation|pagination|idempotency|sync|stop|eos|bos|pad|per) token$"
    r"|\b(?:first|second|last|single|multi|boarding|day|season) pass$"
    r"| (?:ids?|names?|arn|ref|type|kind|count|length|len|limit|file|path|dir|url|uri|env|stdin"
    r"|policy|version|at|date|days|age|ttl|expiry|expires|expiration|status|enabled|required"
    r"|reset|changed|prefix|label|description|owner|scopes?|provider|manager|store|reason"
    r"|method|mode|format|rotation|authentication|email|user|username|namespace|region)$"
)
_SECRET = re.compile(
    r"(?:pass ?(?:word|wd|phrase|code)|secret|credential|api ?key)s?\b"
    r"|\b(?:private|secret|access|signing|encryption|master|license|licence|ssh|auth|account|app"
    r"|application|client|consumer|subscription|routing|integration|service|admin|session|shared"
    r"|hmac|aes|jwt|deploy|role|stripe|openai|anthropic) ?keys?\b"
    r"|(?:token|\b(?:pass|pwd|pw|psk|auth|authorization|bearer|jwt|cookies?|creds|pin|cvv|cvc|otp"
    r"|totp|mnemonic|sessionid|(?:api|access|auth|refresh|bearer) tokens|(?:seed|recovery) phrase"
    r"|(?:security|recovery|backup|verification|mfa|otp|auth|authorization) codes?"
    rf"|security answer)){_FORM}"
)
_NUMBER = r" ?(?:numbers?|num|no|nr)"
_IDENTITY = re.compile(
    rf"\b(?:(?:card|cc|insurance|identity|licen[cs]e|\bid){_NUMBER}|(?:pan|ssn|sin|nino|tin|itin"
    r"|cpf|bsn|dni|nric|aadhaar|passport|(?:credit|debit|payment) ?card|social security"
    rf"|(?:national|tax|taxpayer|government) ?id)(?:{_NUMBER})?){_FORM}"
)
_PERSONAL = re.compile(
    rf"\b(?:(?:account|acct|routing|contact){_NUMBER}|(?:(?:tele|cell)?phones?|mobile|tel|fax"
    rf"|msisdn|whatsapp|iban|bban|clabe|bank ?account|sort ?code)(?:{_NUMBER})?){_FORM}"
)


def sensitivity(name: str) -> Sensitivity | None:
    """How a value under this name is masked, in any letter case and any style of joining words."""
    return _sensitivity(name[-_LONGEST:])


@lru_cache(maxsize=4096)
def _sensitivity(name: str) -> Sensitivity | None:
    name = unicodedata.normalize("NFKC", ZERO_WIDTH.sub("", name))
    words = " ".join(_WORD.findall(name)).lower()
    if _SECRET.search(words) or _SECRET.fullmatch(name.lower()):
        return None if _ABOUT_A_SECRET.search(words) else "secret"
    if _IDENTITY.search(words):
        return "identity"
    return "personal" if _PERSONAL.search(words) else None
