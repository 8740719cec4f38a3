"""What the name of a field, variable, flag or header says about its value."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from bot.redaction.invisible import ZERO_WIDTH

# A "hint" may name a secret, so the value decides. A "label" describes one and is none.
# An "identity" is a card or national id number; "personal" is a phone or bank account number.
Sensitivity = Literal["secret", "hint", "label", "identity", "personal"]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NOUN = (
    r"(?:pass ?(?:word|wd|phrase|code)|secret|credential|(?:api|auth|app) ?key)s?|token|(?<!old)pwd"
    r"|passwort|kennwort|wachtwoord|senha|contraseña|mot de passe|пароль|密码|パスワード"
    r"|\b(?:private|secret|access|signing|encryption|master|licen[cs]e) ?keys?"
    r"|\b(?:(?:store|key|db|pg|ssh|require)?pass|pw|psk|authorization|cookie|creds|pin|cv[vc]"
    r"|t?otp|mnemonic|sessionid|(?:api|access|auth|refresh) tokens|(?:seed|recovery) phrase"
    r"|(?:security|recovery|backup|verification|mfa|otp|auth|one time) codes?|security answer)"
)
_END = (
    r"(?: (?:value|raw|plain|text|string|hash|hex|b|base|pem|json|data|confirm|confirmation"
    r"|new|old|prod|production|staging|dev|test|live|v|for \w+))*$"
)
_NUMBER = r" ?(?:numbers?|num|no|nr)"
# The first that matches decides. A name is read as lower-case words with a space between them.
_NAMES: dict[Sensitivity, str] = {
    "identity": rf"\b(?:(?:card|cc|insurance|identity|licen[cs]e|id){_NUMBER}|(?:pan|ssn|sin|nino"
    r"|i?tin|cpf|bsn|dni|nric|aadhaar|passport|(?:credit|debit|payment) ?card|social security"
    rf"|(?:national|tax|taxpayer|government) ?id)(?:{_NUMBER})?){_END}",
    "personal": rf"\b(?:(?:account|acct|routing|contact){_NUMBER}|(?:(?:tele|cell)?phones?|mobile"
    rf"|tel|fax|msisdn|whatsapp|iban|bban|clabe|bank ?account|sort ?code)(?:{_NUMBER})?){_END}",
    "label": r"\b(?:page|next|continuation|pagination|starting|idempotency|sync|stop|eos|bos|pad"
    r"|per|cache|public|pub|publishable|site|host|kms|gpg|recv|sort|partition|foreign|primary"
    r"|unique|object|storage|row|lock|dedupe?|request|message|first|second|last|single|multi"
    r"|boarding|day|season) (?:token|keys?|pass)$"
    r"|^(?:file|project) key$|(?:password|tls|pull|existing) secret$|^\w+ secret keys$"
    r"|user signingkey$"
    r"|\b(?:ids?|uuid|sid|(?:user|host)?names?|arn|ref|type|kind|file|path|dir|ur[li]|version|at|to"
    r"|date|prefix|description|owner|scopes?|e ?mail|user|nonce|host|port|region|amount|currency"
    r"|payee|status|method|address|fingerprint|commit|sha|digest|checksum|etag)$",
    "secret": r"^(?!(?:no|has|is|use|ask|skip|requires?|max|min|num|show|allow|send|get|read|fetch"
    r"|load|reset|rotate|revoke|delete|remove|disable|expire|copy|list|print|reveal|forward|forgot"
    r"|from) (?!(?:only |write )?token))"
    rf".*(?:{_NOUN}){_END}",
    "hint": rf"(?:{_NOUN}|\b(?:keys?|pat|bearer|jwt|cookies|session|salt|hmac|appid"
    r"|login|cred|pepper|community|unseal)|auth|pass|pw)\b",
}
_RULES = [(kind, re.compile(pattern)) for kind, pattern in _NAMES.items()]


def sensitivity(name: str) -> Sensitivity | None:
    """How a value under this name is masked, in any letter case and any style of joining words."""
    return _sensitivity(name[-80:])


@lru_cache(maxsize=8192)
def _sensitivity(name: str) -> Sensitivity | None:
    name = unicodedata.normalize("NFKC", ZERO_WIDTH.sub("", name))
    if re.fullmatch(_NOUN, name.lower()):
        return "secret"
    words = " ".join(_WORD.findall(name)).lower()
    return next((kind for kind, rule in _RULES if rule.search(words)), None)
