"""Small hand-offs, written in the shape that Vivado gives them."""

import zipfile
from xml.etree.ElementTree import Element, SubElement, tostring

from fpgasec.model.drafts import doubts_in
from fpgasec.model.load import load_design
from tests.oracle import Oracle
from tests.reading import read_blueprint

OUTSIDE = "External_Ports"


class Sketch:
    def __init__(self, name="top", family="artix7"):
        self.root = Element("EDKSYSTEM", VIVADOVERSION="2023.2")
        SubElement(self.root, "SYSTEMINFO", NAME=name, ARCH=family, DEVICE="xc7")
        self.external = SubElement(self.root, "EXTERNALPORTS")
        self.external_interfaces = SubElement(self.root, "EXTERNALINTERFACES")
        self.modules = SubElement(self.root, "MODULES")
        self.blocks = {}

    def block(self, path, ip="custom", parameters=(), **attributes):
        instance = path.replace("/", "_")
        defaults = {
            "FULLNAME": f"/{path}",
            "INSTANCE": instance,
            "MODTYPE": ip,
            "VLNV": f"xilinx.com:ip:{ip}:1.0",
        }
        block = self.blocks[path] = SubElement(self.modules, "MODULE", defaults | attributes)
        for tag in ("PARAMETERS", "PORTS", "BUSINTERFACES"):
            SubElement(block, tag)
        for name, value in dict(parameters).items():
            SubElement(block.find("PARAMETERS"), "PARAMETER", NAME=name, VALUE=value)
        return self

    def own(self, path, ip="core"):
        """A block of the user's."""
        return self.block(path, ip, VLNV=f"example.com:user:{ip}:1.0")

    def container(self, path, *designs, dfx="true", active=None):
        active = active or designs[0]
        parameters = {
            "ENABLE_DFX": dfx,
            "ACTIVE_SYNTH_BD": f"{active}.bd",
            "LIST_SYNTH_BD": ":".join(f"{design}.bd" for design in designs),
        }
        return self.block(path, "", parameters, BDTYPE="BLOCK_CONTAINER", BD=f"{active}_inst_0", VLNV="")

    def interface(self, end, mode, bus="__NOC__", protocol="aximm", access=None, pins=()):
        """`end` is `block.name`, or a bare name for an external port."""
        path, _, name = end.rpartition(".")
        parent = self._block(path).find("BUSINTERFACES") if path else self.external_interfaces
        interface = SubElement(parent, "BUSINTERFACE", NAME=name, TYPE=mode, BUSNAME=bus)
        if path:
            interface.set("VLNV", f"xilinx.com:interface:{protocol}:1.0")
        if access:
            SubElement(interface, "PARAMETER", NAME="READ_WRITE_MODE", VALUE=access)
        maps = SubElement(interface, "PORTMAPS")
        for pin in pins:
            SubElement(maps, "PORTMAP", PHYSICAL=pin)
        return self

    def bus(self, master, slave, protocol="aximm", access=None):
        self.interface(master, "MASTER", master, protocol, access)
        return self.interface(slave, "TARGET", master, protocol)

    def stream(self, master, slave):
        return self.bus(master, slave, "axis")

    def pin(self, end, direction, **attributes):
        path, _, name = end.rpartition(".")
        parent = self._block(path).find("PORTS") if path else self.external
        for port in parent:
            if port.get("NAME") == name:
                return port
        return SubElement(parent, "PORT", {"NAME": name, "DIR": direction, "SIGIS": "undef"} | attributes)

    def wire(self, driver, load, purpose="undef"):
        for end, other, direction in ((driver, load, "OI"), (load, driver, "IO")):
            port = self.pin(end, direction["." not in end], SIGIS=purpose)
            path, _, name = other.rpartition(".")
            instance = path.replace("/", "_") or OUTSIDE
            SubElement(SubElement(port, "CONNECTIONS"), "CONNECTION", INSTANCE=instance, PORT=name)
        return self

    def _block(self, path):
        if path not in self.blocks:
            self.block(path)
        return self.blocks[path]

    def xml(self):
        return tostring(self.root, encoding="utf-8", xml_declaration=True)

    def save(self, path):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(self.xml())
        return path


def save_archive(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def archive_index(default, **others):
    files = {default: "DEFAULT_BD"} | {f"{name}.hwh": kind for name, kind in others.items()}
    entries = (f'<File Type="HW_HANDOFF" Name="{name}" BD_TYPE="{kind}"/>' for name, kind in files.items())
    return f"<Project>{''.join(entries)}</Project>"


class Drafted:
    """A draft as the rest of the tool reads it, with static slots called after their blocks."""

    def __init__(self, fpgasec, output, *arguments):
        finished = fpgasec("import", *arguments, "-o", output, "--force")
        assert finished.status == 0, finished.err
        self.path, self.warnings = output, finished.err
        self.summary = " ".join(finished.out.split())
        self.text = output.read_text(encoding="utf-8")
        self.design = design = load_design(output)
        self.slots = slots = [slot.name.removesuffix("_slot") for slot in design.slots]
        self.networks = {net.name: {(slots[a], slots[b]) for a, b in net.links} for net in design.networks}
        self.links = set().union(*self.networks.values())
        self.modules = {slot: [] for slot in slots}
        for module in design.modules:
            self.modules[slots[module.slot]].append(module.name)
        self.io = {module.name for module in design.modules if module.is_io}
        self.configures = {
            m.name: {slots[slot] for slot in m.configures} for m in design.modules if m.configures
        }
        self.events = {}
        for event in design.events:
            self.events.setdefault(event.name, set()).update(design.modules[m].name for m in event.modules)
        self.reads = {
            (slots[memory], slots[master] if master >= 0 else "outside")
            for residue in design.residues
            for memory, master in residue.links
        }
        self.tags = {part.name: set(part.tags) for part in (*design.slots, *design.modules, *design.networks)}
        self.doubts = doubts_in(design.sources)

    def cost(self, rules, declarations=""):
        """The cost of the cheapest attack, by brute force; infinite if there is none."""
        review = self.path.with_name("review.fsml")
        text = f'import "{self.path.name}"\n{declarations}\nscenario Review {{\n{rules}\n}}\n'
        review.write_text(text, encoding="utf-8")
        load_design(review)
        return cheapest_cost(review, "Review")


def cheapest_cost(path, scenario):
    cost, _ = Oracle(read_blueprint(path), scenario).cheapest(only_goal_secrets=True)
    return cost


def both_ways(*pairs):
    return {link for one, other in pairs for link in ((one, other), (other, one))}


def with_glue():
    """The design of released_draft.fsml."""
    sketch = (
        Sketch(family="zynq").block("ps", "processing_system7").block("hub", "smartconnect").own("memory")
    )
    sketch.block("wall", "axi_firewall").block("gate", "util_vector_logic").own("reload_ps").container(
        "rp", "add"
    )
    sketch.bus("ps.M", "hub.S").bus("hub.M0", "wall.S").bus("wall.M", "memory.S").bus("hub.M1", "rp.S")
    return sketch.wire("rx", "gate.Op1").wire("gate.Res", "reload_ps.d").stream("reload_ps.M", "memory.IN")
