"""The tags of a draft, and how they shorten its lists."""

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum, auto


class Tag(StrEnum):
    # The class of a module. Its slot has the same with `_slots`.
    PROCESSOR = auto()
    MEMORY = auto()
    DEBUG = auto()
    PERIPHERAL = auto()
    GLUE = auto()
    USER_IP = auto()
    PARTITION = auto()
    # How a module is exposed.
    INNER_IP = auto()
    JTAG_ONLY = auto()
    BOARD_IO = auto()
    OUTPUT_ONLY = auto()
    # Slots.
    FABRIC = auto()
    STATIC_FABRIC = auto()
    # Networks.
    BUS = auto()
    STREAM = auto()
    WIRE = auto()
    JTAG = auto()


CLASSES = (Tag.PROCESSOR, Tag.MEMORY, Tag.PERIPHERAL, Tag.DEBUG, Tag.GLUE, Tag.USER_IP, Tag.PARTITION)


def shortened(names: Sequence[str], tags: Mapping[str, Collection[str]]) -> list[str]:
    """The names, with a tag in place of several wherever it stands for just those."""
    left, used = set(names), []
    for tag, members in sorted(tags.items(), key=lambda item: -len(item[1])):
        if len(members) > 1 and left.issuperset(members):
            left.difference_update(members)
            used.append(tag)
    return [*used, *(name for name in names if name in left)]
