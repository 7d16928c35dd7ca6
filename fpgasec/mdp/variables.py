"""The variables of a state, and facts about them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Role = Literal["loaded", "held", "controlled", "tampered", "copy", "acquired"]
Value = str | bool


@dataclass(frozen=True, slots=True, eq=False)
class Variable:
    """Some bits of a packed state. `values` has the meaning of each number that they can hold.

    A slot's `controlled` has no bits of its own: it reads its `parts`, `loaded` and `held`, as one number,
    so that a single fact can say that a module is controlled.
    """

    role: Role
    owner: int
    """The slot, module, secret or capability."""
    name: str
    offset: int
    width: int
    values: tuple[Value, ...] = ()
    parts: tuple["Variable", ...] = ()

    def __repr__(self) -> str:
        return self.name

    def read(self, state: int) -> int:
        return state >> self.offset & (1 << self.width) - 1

    def write(self, state: int, value: int) -> int:
        return state ^ (self.read(state) ^ value) << self.offset


class Fact(NamedTuple):
    """A variable holds a number or, where `equal` is false, another one."""

    variable: Variable
    value: int
    equal: bool = True

    def holds(self, state: int) -> bool:
        return (self.variable.read(state) == self.value) == self.equal

    @property
    def meaning(self) -> Value:
        return self.variable.values[self.value]

    def split(self) -> tuple["Fact", ...]:
        """Facts about variables without parts, which together say the same."""
        if not self.variable.parts:
            return (self,)
        if not self.equal:
            raise AssertionError(f"an inequality of {self.variable.name} is no conjunction of its parts")
        return tuple(
            Fact(part, part.read(self.value << self.variable.offset)) for part in self.variable.parts
        )
