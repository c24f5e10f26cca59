"""Show text that came from outside, such as a file's name, as it is and as nothing more."""


def printable(text: object) -> str:
    """Spell out control characters and undecodable bytes as backslash escapes."""
    return "".join(char if char.isprintable() else _escape(char) for char in str(text))


def _escape(char: str) -> str:
    if "\udc80" <= char <= "\udcff":  # how Python holds a byte of a name that is not UTF-8
        return f"\\x{ord(char) - 0xDC00:02x}"
    return char.encode("unicode_escape").decode()
