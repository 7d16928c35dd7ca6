"""What every report says alike: related MITRE entries, and what the model leaves out."""

from typing import assert_never

from fpgasec.model.actions import Kind


def related_entries(kind: Kind) -> dict[str, str]:
    """The titles of weaknesses (CWE) and attack patterns (CAPEC) that are related to a kind of action."""
    match kind:
        case Kind.RECONFIGURE | Kind.ACQUIRE:
            return {}
        case Kind.TAMPER_BITSTREAM:
            return {
                "CWE-347": "Improper Verification of Cryptographic Signature",
                "CWE-353": "Missing Support for Integrity Check",
                "CAPEC-674": "Design for FPGA Maliciously Altered",
            }
        case Kind.TAMPER_MODULE:
            return {
                "CWE-1191": "On-Chip Debug and Test Interface With Improper Access Control",
                "CWE-1262": "Improper Access Control for Register Interface",
                "CAPEC-680": "Exploitation of Improperly Controlled Registers",
            }
        case Kind.EXTRACT:
            return {
                "CWE-1189": "Improper Isolation of Shared Resources on System-on-a-Chip (SoC)",
                "CAPEC-37": "Retrieve Embedded Sensitive Data",
            }
        case Kind.EAVESDROP:
            return {"CWE-1300": "Improper Protection of Physical Side Channels"}
        case Kind.RECOVER:
            return {"CWE-226": "Sensitive Information in Resource Not Removed Before Reuse"}
        case Kind.TRANSFER:
            return {
                "CWE-1317": "Improper Access Control in Fabric Bridge",
                "CWE-1318": "Missing Support for Security Features in On-chip Fabrics or Buses",
            }
        case Kind.LEAK:
            return {"CWE-201": "Insertion of Sensitive Information Into Sent Data"}
    assert_never(kind)


def entry_url(entry: str) -> str:
    catalogue, number = entry.split("-")
    return f"https://{catalogue.lower()}.mitre.org/data/definitions/{number}.html"


LEFT_OUT = (
    "Every link, side channel, residue and holder of a secret that the model does not declare",
    "Attacks that pass through an honest block, unless the model links their two ends",
    "Stolen or passing data in a residue, unless a module of that slot holds it",
    "Faults and denial of service, unless a goal states them as steps",
    "Work that is paid for once and used again, unless the model declares it as a capability",
    "An attacker who must first find out how the design works, or what state it is in",
    "A defender who notices the attack and reacts",
    "Side effects of a failed attempt, and limits on the number of attempts",
    "Time, and the steps within an action",
    "A second stolen copy of one secret, and a part of a secret",
)
