"""Hand-offs from .hwh files, and .xsa or .hdf archives. Nothing is unpacked, and no entity is expanded."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path, PurePosixPath
from typing import IO
from xml.etree.ElementTree import Element, ParseError
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from fpgasec.exchange.vivado.catalogue import declared_designs, design_of, is_container, is_inside_stock_ip
from fpgasec.exchange.vivado.handoff import Handoff, HandoffError, parse_handoff

MAX_XML_BYTES = 64 << 20
MAX_ELEMENTS = 1_000_000
_ROOT = "EDKSYSTEM"
_INDEXES = ("sysdef.xml", "hwdef.xml")


class NoHandoff(HandoffError):
    """A sound archive of a design that has no block design."""


@dataclass(frozen=True, slots=True)
class Export:
    """What one file holds. Only an archive has more than `top`."""

    top: Handoff
    inner: tuple[Handoff, ...] = ()
    """The designs inside the containers of `top`."""
    unread: tuple[str, ...] = ()
    """Block designs that lie beside `top`, joined to it by HDL that no hand-off shows."""


@contextmanager
def opened(path: Path) -> Iterator[BufferedReader]:
    try:
        if path.exists() and not path.is_file():
            raise HandoffError(path, "it is a folder" if path.is_dir() else "it is not a regular file")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise HandoffError(path, f"cannot read it: {error.strerror or error}") from None


def read_export(path: Path) -> Export:
    with opened(path) as file:
        if file.peek(2).startswith(b"PK"):
            return _read_archive(file, path)
        if path.stat().st_size > MAX_XML_BYTES:
            raise HandoffError(path, f"it is larger than the limit of {MAX_XML_BYTES >> 20} MiB")
        return Export(parse_handoff(_parse(file, str(path), _ROOT), str(path), path.name))


def _parse(file: IO[bytes], place: str, root_tag: str | None = None) -> Element:
    root: Element | None = None
    try:
        for count, (_, element) in enumerate(iterparse(file, events=("start",))):
            if root is None:
                root = element
                if root_tag not in (None, element.tag):
                    raise HandoffError(place, f"not a Vivado hand-off: it is XML, but not <{root_tag}>")
            if count == MAX_ELEMENTS:
                raise HandoffError(place, f"it has more XML elements than the limit of {MAX_ELEMENTS:_}")
    except DefusedXmlException:
        raise HandoffError(place, "it declares XML entities, which Vivado never writes") from None
    except (ParseError, LookupError, ValueError) as error:
        cause = (
            "not a Vivado hand-off (.hwh, .xsa or .hdf)"
            if root is None
            else "the XML is truncated or damaged"
        )
        raise HandoffError(place, f"{cause}: {error}") from None
    assert root is not None
    return root


def _read_archive(file: IO[bytes], path: Path) -> Export:
    try:
        with ZipFile(file) as archive:
            return _Archive(archive, path).export()
    except (BadZipFile, EOFError, zlib.error, ValueError, NotImplementedError) as error:
        raise HandoffError(path, f"the archive is truncated or damaged: {error}") from None


class _Archive:
    def __init__(self, archive: ZipFile, path: Path) -> None:
        self.archive = archive
        self.path = path
        self.members = set(archive.namelist())
        self.expanded = 0

    def export(self) -> Export:
        default, listed = self.index()
        name = default.get("Name", "")
        if name not in self.members:
            raise HandoffError(self.path, f"the archive has no hand-off: it lists {name}, which is missing")
        top = self.handoff(name)
        wanted = {design for block in top.blocks if is_container(block) for design in declared_designs(block)}
        inner = sorted(
            member
            for member in self.members - {name}
            if member.endswith(".hwh") and design_of(PurePosixPath(member).stem) in wanted
        )
        below = default.get("DESIGN_HIERARCHY", "") + "/"
        beside = (
            entry.get("Name", "")
            for entry in listed
            if entry.get("BD_TYPE") != "SCOPED_BD" and not entry.get("DESIGN_HIERARCHY", "").startswith(below)
        )
        read = {name, *inner}
        unread = tuple(
            member
            for member in beside
            if member not in read and not is_inside_stock_ip(PurePosixPath(member).stem, top)
        )
        return Export(top, tuple(map(self.handoff, inner)), unread)

    def index(self) -> tuple[Element, list[Element]]:
        """The entry of the top block design, and those of all hand-offs."""
        for name in _INDEXES:
            if name in self.members:
                listed = [
                    file for file in self.xml(name).iter("File") if file.get("Name", "").endswith(".hwh")
                ]
                tops = [entry for entry in listed if entry.get("BD_TYPE") == "DEFAULT_BD"]
                # The first releases of Vivado give no type. Any further designs are reported as unread.
                if tops := tops or [entry for entry in listed if not entry.get("BD_TYPE")]:
                    return tops[0], listed
        cause = "the archive has no hand-off: no sysdef.xml or hwdef.xml in it names a top block design"
        raise NoHandoff(self.path, cause)

    def handoff(self, name: str) -> Handoff:
        return parse_handoff(self.xml(name, _ROOT), f"{self.path}: {name}", f"{name} in {self.path.name}")

    def xml(self, name: str, root_tag: str | None = None) -> Element:
        member, place = self.archive.getinfo(name), f"{self.path}: {name}"
        # zipfile stops at the declared size, but only with these methods does it expand a piece at a time.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or member.flag_bits & 1:
            raise HandoffError(place, "it is encrypted, or compressed in a way that Vivado does not use")
        self.expanded += member.file_size
        if self.expanded > MAX_XML_BYTES:
            raise HandoffError(place, f"the archive expands past the limit of {MAX_XML_BYTES >> 20} MiB")
        with self.archive.open(member) as file:
            return _parse(file, place, root_tag)
