"""Finds personal data: e-mail addresses, phone numbers, card numbers and IBANs."""

import re
from collections.abc import Iterator

from guardhook.content.addresses import mailbox_spans
from guardhook.content.scanning import narrow, spans
from guardhook.content.secrets.model import Secret

_MAILBOX = r"[^@]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}\b"
_IBAN = r"\b[A-Z]{2}\d\d(?:[A-Z\d]{11,30}|(?: [A-Z\d]{4}){2,7}(?: [A-Z\d]{1,3})?)\b"
_CARD = r"\b[2-6]\d{3}(?:\d{10,12}|[ -]\d{4}[ -]\d{4}[ -]\d{4}|[ -]\d{6}[ -]\d{4,5})\b"
_PHONE = r"\+[1-9](?:[ .()-]{0,2}\d){8,14}\b|(?:\([2-9]\d\d\) ?|\b[2-9]\d\d-)\d{3}-\d{4}\b"
_LABELLED_PHONE = r"""(?i:phone|mobile|\btel)(?i:[_ ]?number)?["']?[:=] ?["']?\(?0(?:[ ()-]{0,2}\d){8,11}\b"""
_NUMBERS = "|".join((_IBAN, _CARD, _PHONE, _LABELLED_PHONE))

_NOBODY = (
    r"(?:git|hg|user|username|you|your[\w.-]*|name|e?mail|someone|foo|test|postmaster|mailer-daemon)@"
    r"|.*(?:no[-_.]?reply|do[-_.]?not[-_.]?reply)"
    r"|.*[@.](?:example\.(?:com|org|net)|(?:openssh|test|domain)\.com|libssh\.org|gserviceaccount\.com)$"
    # Reserved names, and the file types and unit types that follow an "@" in file names.
    r"|.*\.(?:invalid|test|local|localhost|localdomain|png|jpe?g|gif|svg|webp|[cm]?[jt]sx?|json|css|html|md|txt|py"
    r"|ya?ml|lock|patch|tgz|gz|service|socket|timer|target)$"
    r"|.*@v?\d+\.[\dx]"
)
_NOT_PRIVATE = (
    r"://[^\s/,\"']*$|/$|\b(?:ssh|scp|sftp|rsync) "
    r"|(?:author|committer|maintainer|-by|tagger):[^<]*<$|copyright|^ -- .*<$"
)
_CARD_ISSUERS = r"4\d{15}|5[1-5]\d{14}|2[2-7]\d{14}|3[47]\d{13}|3[068]\d{12}|35\d{14}|6(?:011|[245]\d\d)\d{12}"
_CARD_WORDS = r"(?i)card|visa|master|amex|credit|debit|payment|\bcc|\bpan\b"
_IBAN_LENGTHS = {
    15: "NO",
    16: "BE",
    18: "DK FI FK FO GL NL SD",
    19: "MK SI",
    20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST",
    26: "IS TR",
    27: "BI DJ FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HU LB NI PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU YE",
    31: "MT SC",
    32: "LC",
    33: "RU",
}


def find_personal(text: str) -> list[Secret]:
    """Each piece of personal data in `text`, once."""
    data = narrow(text)
    return list(dict.fromkeys([*_mailboxes(text, data), *_numbers(text, data)]))


def _mailboxes(text: str, data: bytes) -> Iterator[Secret]:
    for start, end in mailbox_spans(data):
        start += text.startswith("\\n", start - 1)
        address = text[start:end].lstrip(".+-")
        before = text[max(0, start - 120) : start].replace("\\n", "\n").rpartition("\n")[2]
        if (mailbox := re.match(_MAILBOX, address)) and _is_mailbox(mailbox[0], before, text[end : end + 2]):
            yield Secret("email", mailbox[0])


def _numbers(text: str, data: bytes) -> Iterator[Secret]:
    for start, end in spans(_NUMBERS, data):
        value, before, after = text[start:end], text[max(0, start - 60) : start], text[end : end + 2]
        if value[:2].isalpha() and value[2].isdigit():
            if iban := _iban(value):
                yield Secret("iban", iban)
        elif value[0].isalpha():
            yield Secret("phone", re.sub(r"^[^\d(]+", "", value))
        elif re.search(r"[\w+/-]$|\d\.$", before[-2:]) and before[-2:-1] != "\\":
            continue  # Part of a longer number, an id or a sum.
        elif re.match(r"[.-]\d", after):
            continue
        elif value[0] != "+" and len(digits := re.sub(r"\D", "", value)) > 10:
            if _is_card(digits, before) and (digits != value or _stands_as_card(text, before, start)):
                yield Secret("card", value)
        elif _is_phone(value):
            yield Secret("phone", value)


def _is_mailbox(address: str, before: str, after: str) -> bool:
    """Not a role that nobody reads, a login on a host, a package at a version, or an author's published address."""
    if len(address) > 254 or re.match(_NOBODY, address.lower()) or re.match(r":[\w/~]|\(", after):
        return False
    return not re.search(_NOT_PRIVATE, before.lower())


def _iban(candidate: str) -> str | None:
    """The account number that `candidate` starts with. A word in capitals may follow a spaced one."""
    size = next((size for size, countries in _IBAN_LENGTHS.items() if candidate[:2] in countries.split()), 0)
    compact = candidate.replace(" ", "")
    if " " in candidate:
        compact, candidate = compact[:size], candidate[: size + (size - 1) // 4]
    if not size or len(compact) != size:
        return None
    number = "".join(str(int(character, 36)) for character in compact[4:] + compact[:4])
    return candidate if int(number) % 97 == 1 else None


def _is_card(digits: str, before: str) -> bool:
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    luhn = (doubled + sum(map(int, digits[::-2]))) % 10 == 0
    # Payment providers publish numbers for tests. They repeat a few digits, and are named as such.
    for_tests = re.search("^42424242|00000", digits) or (len(set(digits)) < 5 and "test" in before.lower())
    return luhn and not for_tests and re.fullmatch(_CARD_ISSUERS, digits) is not None


def _stands_as_card(text: str, before: str, start: int) -> bool:
    """One in ten long numbers passes the checksum, so an unbroken one needs a label, or a table heading, that fits."""
    return bool(re.search(_CARD_WORDS, before) or re.search(_CARD_WORDS, text[: min(start, 300)]))


def _is_phone(value: str) -> bool:
    """Not a signed decimal, a date in a diff or a round number."""
    decimal_or_date = re.fullmatch(
        r"\+\d{14,}|\+\d+\.\d+(?: .*)?|\+\d{4}-\d\d-\d\d.*|\+\d+(?:\.\d{1,3}){3}|\+\d{1,10}", value
    )
    return not decimal_or_date and len(set(re.sub(r"\D", "", value))) > 3
