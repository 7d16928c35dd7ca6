"""Hand-offs from .hwh files, and .xsa or .hdf archives. Nothing is unpacked, and no entity is expanded."""

import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BufferedReader
from pathlib import Path, PurePosixPath
from types import SimpleNamespace
from typing import IO
from xml.etree.ElementTree import Element, ParseError
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from fpgasec.exchange.vivado.handoff import Block, Handoff, HandoffError, Interface, Mode, Pin, design_of

MAX_XML_BYTES = 64 << 20
MAX_ELEMENTS = 1_000_000
MAX_BLOCKS = 10_000
MAX_DEPTH = 32
_ROOT = "EDKSYSTEM"
_INDEXES = ("sysdef.xml", "hwdef.xml")
_TIMING_SIGNALS = {"clk", "clock", "gt_usrclk", "rst", "reset"}
_NOT_CONNECTED = "__NOC__"


class NoHandoff(HandoffError):
    """A sound archive of a design that has no block design."""


@contextmanager
def opened(path: Path) -> Iterator[BufferedReader]:
    try:
        if path.exists() and not path.is_file():
            raise HandoffError(path, "it is a folder" if path.is_dir() else "it is not a regular file")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise HandoffError(path, f"cannot read it: {error.strerror or error}") from None


def read_handoff(path: Path) -> Handoff:
    """The design in a file, or the top one in an archive."""
    with opened(path) as file:
        if file.peek(2).startswith(b"PK"):
            try:
                with ZipFile(file) as archive:
                    return _Archive(archive, path).top()
            except (BadZipFile, EOFError, zlib.error, ValueError, NotImplementedError) as error:
                raise HandoffError(path, f"the archive is truncated or damaged: {error}") from None
        if path.stat().st_size > MAX_XML_BYTES:
            raise HandoffError(path, f"it is larger than the limit of {MAX_XML_BYTES >> 20} MiB")
        return _handoff(_parse(file, str(path), _ROOT), str(path), path.name)


def _parse(file: IO[bytes], place: str, root_tag: str | None = None) -> Element:
    root: Element | None = None
    # Expat scans an unfinished tag again with each piece, and iterparse would ask for small ones.
    in_large_pieces = SimpleNamespace(read=lambda _: file.read(1 << 20))
    try:
        for count, (_, element) in enumerate(iterparse(in_large_pieces, events=("start",))):
            if root is None:
                root = element
                if root_tag not in (None, element.tag):
                    raise HandoffError(place, f"not a Vivado hand-off: it is XML, but not <{root_tag}>")
            if count == MAX_ELEMENTS:
                raise HandoffError(place, f"it has more XML elements than the limit of {MAX_ELEMENTS:_}")
    except DefusedXmlException:
        raise HandoffError(place, "it declares XML entities, which Vivado never writes") from None
    except (ParseError, LookupError, ValueError) as error:
        if root is None:
            raise HandoffError(place, f"not a Vivado hand-off (.hwh, .xsa or .hdf): {error}") from None
        raise HandoffError(place, f"the XML is truncated or damaged: {error}") from None
    assert root is not None
    return root


class _Archive:
    def __init__(self, archive: ZipFile, path: Path) -> None:
        self.archive, self.path = archive, path
        self.members = set(archive.namelist())
        self.expanded = 0

    def top(self) -> Handoff:
        default, listed = self.index()
        name, below = default.get("Name", ""), default.get("DESIGN_HIERARCHY", "") + "/"
        if name not in self.members:
            raise HandoffError(self.path, f"the archive has no hand-off: it lists {name}, which is missing")
        top = self.handoff(name)
        wanted = {design for block in top.blocks if block.is_container for design in block.declared_designs}
        others = sorted(member for member in self.members - {name} if member.endswith(".hwh"))
        inner = [member for member in others if design_of(PurePosixPath(member).stem) in wanted]
        beside = (
            entry.get("Name", "")
            for entry in listed
            if entry.get("BD_TYPE") != "SCOPED_BD" and not entry.get("DESIGN_HIERARCHY", "").startswith(below)
        )
        read = {name, *inner}
        unread = (n for n in beside if n not in read and not top.has_in_stock_ip(PurePosixPath(n).stem))
        return replace(top, inner=tuple(map(self.handoff, inner)), unread=tuple(unread))

    def index(self) -> tuple[Element, list[Element]]:
        """The entry of the top block design, and those of all hand-offs."""
        for name in filter(self.members.__contains__, _INDEXES):
            listed = [file for file in self.xml(name).iter("File") if file.get("Name", "").endswith(".hwh")]
            tops = [entry for entry in listed if entry.get("BD_TYPE") == "DEFAULT_BD"]
            # The first releases of Vivado give no type. Any further designs are reported as unread.
            if tops := tops or [entry for entry in listed if not entry.get("BD_TYPE")]:
                return tops[0], listed
        cause = "the archive has no hand-off: no sysdef.xml or hwdef.xml in it names a top block design"
        raise NoHandoff(self.path, cause)

    def handoff(self, name: str) -> Handoff:
        return _handoff(self.xml(name, _ROOT), f"{self.path}: {name}", f"{name} in {self.path.name}")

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


def _handoff(root: Element, place: str, file_name: str) -> Handoff:
    system = root.find("SYSTEMINFO")
    if system is None:
        raise HandoffError(place, "the hand-off is incomplete: it has no SYSTEMINFO")
    blocks = [_block(module, place) for module in root.iterfind("MODULES/MODULE")]
    blocks.sort(key=lambda block: block.path)
    if len(blocks) > MAX_BLOCKS:
        raise HandoffError(place, f"it has {len(blocks):_} blocks, and the limit is {MAX_BLOCKS:_}")
    for path, count in Counter(block.path for block in blocks).items():
        if count > 1:
            raise HandoffError(place, f"{count} blocks are called {path}")
        if path.count("/") > MAX_DEPTH:
            raise HandoffError(place, f"its hierarchy is deeper than the limit of {MAX_DEPTH}")
    outside = Block(
        instance="External_Ports",
        path="",
        pins=tuple(_pin(port, driving="I", sensing="O") for port in root.iterfind("EXTERNALPORTS/PORT")),
        interfaces=tuple(map(_interface, root.iterfind("EXTERNALINTERFACES/BUSINTERFACE"))),
    )
    return Handoff(
        file_name=file_name,
        name=system.get("NAME") or file_name.rpartition(".")[0],
        vivado=root.get("VIVADOVERSION", "of unknown version"),
        family=system.get("ARCH", "unknown family"),
        device=system.get("DEVICE", "unknown device"),
        blocks=tuple(blocks),
        outside=outside,
    )


def _block(module: Element, place: str) -> Block:
    instance = module.get("INSTANCE") or module.get("FULLNAME", "").strip("/").replace("/", "_")
    if not instance:
        raise HandoffError(place, "a MODULE has neither an INSTANCE nor a FULLNAME")
    return Block(
        instance=instance,
        path=module.get("FULLNAME") or f"/{instance}",
        ip=module.get("MODTYPE") or _catalogue_name(module),
        vlnv=module.get("VLNV", ""),
        inner_design=module.get("BD", ""),
        inner_kind=module.get("BDTYPE", ""),
        parameters=_parameters(module, "PARAMETERS/PARAMETER"),
        pins=tuple(_pin(port, driving="O", sensing="I") for port in module.iterfind("PORTS/PORT")),
        interfaces=tuple(map(_interface, module.iterfind("BUSINTERFACES/BUSINTERFACE"))),
    )


def _pin(port: Element, *, driving: str, sensing: str) -> Pin:
    direction, purpose = port.get("DIR"), port.get("SIGIS", "").lower()
    signal = port.get("SIGNAME", "")
    return Pin(
        name=port.get("NAME", ""),
        drives=direction != sensing,
        senses=direction != driving,
        is_timing=purpose in _TIMING_SIGNALS,
        is_interrupt=purpose == "interrupt",
        signal="" if signal == _NOT_CONNECTED else signal,
        connections=tuple((end.get("INSTANCE", ""), end.get("PORT", "")) for end in port.iter("CONNECTION")),
    )


def _interface(element: Element) -> Interface:
    bus = element.get("BUSNAME", "")
    return Interface(
        name=element.get("NAME", ""),
        protocol=_catalogue_name(element).removesuffix("_rtl"),
        mode=Mode.__members__.get(element.get("TYPE", "")),
        bus="" if bus == _NOT_CONNECTED else bus,
        access=_parameters(element, ".//PARAMETER").get("READ_WRITE_MODE", ""),
        pins=tuple(entry.get("PHYSICAL", "") for entry in element.iter("PORTMAP")),
    )


def _parameters(element: Element, query: str) -> dict[str, str]:
    return {entry.get("NAME", "").upper(): entry.get("VALUE", "") for entry in element.iterfind(query)}


def _catalogue_name(element: Element) -> str:
    """The name in vendor:library:name:version."""
    return "".join(element.get("VLNV", "").split(":")[2:3])
