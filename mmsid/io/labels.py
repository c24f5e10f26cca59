"""The two labels and the splits, and the names that people give them."""

REAL, FAKE = 0, 1
CLASSES = ("real", "fake")

# From the surest names to the least sure: 'nature' can also be a category of fakes.
LABEL_NAMES = (
    {"0_real": REAL, "1_fake": FAKE},
    {"real": REAL, "reals": REAL, "fake": FAKE, "fakes": FAKE},
    {"nature": REAL, "ai": FAKE},
)

SPLIT_NAMES = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}

# The subset of reals that serve every subset of their benchmark that has none of its own.
SHARED = "*"


def label_named(name: str) -> int | None:
    """The label that a folder or a cell names, in any letter case."""
    return next((names[name.lower()] for names in LABEL_NAMES if name.lower() in names), None)
