"""Values that no field expects, and the places to put them."""

ODD_VALUES = [
    None,
    "",
    " ",
    "x",
    "\x1b\n",
    "0",
    0,
    -1,
    1.5,
    1e308,
    2**63,
    -(10**30),
    True,
    [],
    [None],
    [[]],
    {},
    {"": {}},
]


def slots(value):
    """Every place in an object, as its container and its key."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])
