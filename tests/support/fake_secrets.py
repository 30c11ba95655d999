"""Made-up secrets, drawn at run time so that no scanner finds one in the repository, and a table to keep them in."""

import random
import re
import string

from guardhook.content.fingerprints import Fingerprints

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "h": "0123456789abcdef",
    "u": string.ascii_uppercase + "234567",
    "d": string.digits,
}


def filled(template, seed=0):
    """`template` with each <a9>, <h9>, <u9> or <d9> replaced by that many random characters."""
    rng = random.Random(seed)
    return re.sub(r"<([ahud])(\d+)>", lambda slot: "".join(rng.choices(ALPHABETS[slot[1]], k=int(slot[2]))), template)


def marked(case):
    """The filled text of a case, and the values that it marks «so»."""
    text = filled(case)
    return re.sub("[«»]", "", text), re.findall("«(.*?)»", text, re.DOTALL)


def private_key(lines=4):
    body = filled("<a64>\n" * lines + "<a26>==").split("\n")
    return "\n".join(["-----BEGIN " + "PRIVATE KEY-----", *body, "-----END " + "PRIVATE KEY-----"]), body


class CountingTable(dict):
    reads = 0

    def get(self, key):
        return self.get_many([key]).get(key)

    def get_many(self, keys):
        keys = list(keys)
        self.reads += len(keys)
        return {key: self[key] for key in keys if key in self}

    def put(self, key, value):
        self[key] = value

    def put_many(self, items):
        self.update(items)


def remembering(*secrets, table=None):
    """Fingerprints as a later event would open them."""
    table = CountingTable() if table is None else table
    Fingerprints(b"k" * 32, table).add_many(secrets)
    return Fingerprints(b"k" * 32, table)
