"""Reports for the tests of pages and pictures."""

import functools

from fpgasec import analyse, review, solve
from fpgasec.model.load import design_from_text
from fpgasec.resources import shipped

AWKWARD = r"""</script><img src=x onerror=alert(1)> ' &amp; $\\frac$ \\N {{ 1 }} #ffffff"""
AWKWARD_SHOWN = AWKWARD.replace("\\\\", "\\")

# Its attack uses an updater, a mesh, a side channel and a reload, and its names are awkward in JavaScript.
EVERY_KIND = f"""design 設計 "{AWKWARD}"
slot Gate, __proto__, 区画, Far, Spare
io Port in Gate stateless configures __proto__
module constructor, Next in __proto__
module 秘密 in 区画
module Quiet in Far
module Idle in Spare stateless
network Bus {{ mesh Gate, __proto__, 区画, Spare }}
sidechannel Rail {{ Far -> Gate }}
event evInit {{ Port, constructor, 秘密, Quiet, Idle }}
event Swap only by Port {{ Next }}
learning {{ episodes = 300  epsilon = [0.1, 0.3] }}
scenario 攻撃 "{AWKWARD}" {{
  deny tamper_bitstream(via storage) because "{AWKWARD}"
  cost tamper_module = 10 because "{AWKWARD}"
  success extract = 50%
  goal leak all Next, 秘密, Quiet
  require cost >= 100
}}
scenario Sealed {{ deny leak  goal leak Quiet  require unreachable }}
scenario Inside {{ assume tampered Port  goal control Port }}
"""


@functools.cache
def every_kind():
    return solve(design_from_text(EVERY_KIND), each_secret=True)


@functools.cache
def learned():
    return analyse(design_from_text(EVERY_KIND), scenarios=["攻撃", "Sealed"], jobs=1)


@functools.cache
def gateway():
    return solve(shipped("models") / "gateway.fsml", each_secret=True, alternatives=1)


# Each study has something to say about it, and its rules and names are long.
UNCERTAIN = """design Unit "A unit with uncertain costs"
unit "person-days"
slot Door, TheSlotThatHoldsTheLongTermSigningKeyOfTheUnit, Side
io Port in Door stateless
module long_term_signing_key_store in TheSlotThatHoldsTheLongTermSigningKeyOfTheUnit
module Spy in Side stateless
network Bus { Door <-> TheSlotThatHoldsTheLongTermSigningKeyOfTheUnit, Door <-> Side }
sidechannel Rail { TheSlotThatHoldsTheLongTermSigningKeyOfTheUnit -> Side }
event evInit { Port, long_term_signing_key_store, Spy }
scenario Remote "From the network" {
  deny tamper_bitstream
  cost tamper_module = 10 because "Quoted by a lab"
  cost tamper_module(long_term_signing_key_store via Bus) ~ triangular(30, 60, 120)
  success tamper_module(long_term_signing_key_store) = 50%
  cost eavesdrop ~ uniform(30, 70)
  goal leak long_term_signing_key_store
  require cost >= 70 because "SR-7"
}
scenario Insider extends Remote { assume tampered Spy }
mitigation Filter "Filter the rail" price 15 { cost eavesdrop *= 2 }
mitigation Guard price 40 { cost tamper_module += 10 }
"""


@functools.cache
def reviewed():
    return review(design_from_text(UNCERTAIN), budget=20, jobs=1)


# Its first attack uses an instance, a capability, a residue and a relay, and takes a secret of two holders.
CARD = """design Card  unit "person-days"
slot Edge, Bridge  slot R0, R1 tags regions
io Host in Edge stateless relays
module Mmu in Bridge stateless relays
module Empty, Mallory in regions stateless
module Aes in R0
secret Frames in Aes, Mmu
network Dma { Edge <-> Bridge <-> regions }
residue Ddr { regions -> regions }
event evInit { Host, Mmu, Empty }
event Rent each { Mallory, Aes }
capability Key "The bitstream key"
need acquired Key for tamper_bitstream because "Bitstreams are signed"
scenario Tenant {
  cost acquire = 100  deny tamper_module  deny tamper_bitstream(Host, Mmu, Empty, Aes, Mallory@R0)
  cut Edge -> Bridge because "The host only listens"
  goal leak Frames  require cost >= 500 because "SR-7"
}
scenario Spread extends Tenant { goal reach Bridge with Aes }
scenario Lab extends Tenant { goal acquire Key }
scenario Cut extends Tenant { cut Bridge -> Edge because "The link is severed" }
scenario Locked extends Tenant { need controlled Host for recover because "Only the host maps memory" }
"""


@functools.cache
def card():
    return solve(design_from_text(CARD), each_secret=True, jobs=1)
