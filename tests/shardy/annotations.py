"""Random meshes, and random Shardy annotations on them."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, field

Shape = tuple[int, ...]

MESHES = (
    {"x": 2, "y": 2},
    {"x": 2, "y": 4},
    {"x": 4, "y": 2, "z": 2},
    {"x": 2, "y": 2, "z": 2},
    {"x": 2, "y": 3},
    {"x": 4, "y": 6},
    {"x": 8},
    {"x": 2, "y": 1, "z": 4},
)


@dataclass(frozen=True)
class Mesh:
    name: str
    axes: dict[str, int]
    device_ids: tuple[int, ...] = ()

    @property
    def devices(self) -> int:
        return math.prod(self.axes.values())

    def declaration(self) -> str:
        axes = ", ".join(f'"{name}"={size}' for name, size in self.axes.items())
        ids = f", device_ids={list(self.device_ids)}" if self.device_ids else ""
        return f"sdy.mesh @{self.name} = <[{axes}]{ids}>"


def random_meshes(rng: random.Random) -> list[Mesh]:
    """A mesh, and at times a second one over the same devices."""
    first = Mesh("mesh", rng.choice(MESHES))
    backward = tuple(reversed(range(first.devices)))
    others = [
        Mesh("other", {"p": first.devices // 2, "q": 2}),
        Mesh("other", first.axes, backward),
        Mesh("other", first.axes),
    ]
    if rng.random() < 0.05:
        return [Mesh("mesh", first.axes, backward)]
    return [first, rng.choice(others)] if rng.random() < 0.12 else [first]


def quoted(names: Sequence[str]) -> list[str]:
    return [f'"{name}"' for name in names]


@dataclass
class Annotator:
    """Draws annotations that use only the axes that are not manual."""

    rng: random.Random
    meshes: list[Mesh]
    manual: frozenset[str] = field(default_factory=frozenset)

    def free_axes(self, mesh: Mesh) -> list[str]:
        return [name for name in mesh.axes if name not in self.manual]

    def draw(
        self, shape: Shape, *, unreduced: bool = False, leading: Sequence[Sequence[str]] = ()
    ) -> str:
        """`<@mesh, [...]>`. `leading` gives the manual axes that each dimension starts with."""
        rng = self.rng
        mesh = self.meshes[-1 if not self.manual and rng.random() < 0.25 else 0]
        unused = self.free_axes(mesh)
        rng.shuffle(unused)
        open_share = rng.choice([0, 0, 0.5, 1])
        dims = [""] * len(shape)
        for d in rng.sample(range(len(shape)), len(shape)):
            axes = quoted(leading[d] if leading else []) + self._split(mesh, shape[d], unused)
            is_open = rng.random() < open_share
            late = (axes or is_open) and not leading and rng.random() < 0.12
            priority = f"p{rng.randrange(3)}" if late else ""
            dims[d] = "{" + ", ".join(axes + ["?"] * is_open) + "}" + priority
        text = f"<@{mesh.name}, [{', '.join(dims)}]"
        if unused and rng.random() < 0.12:
            text += f', replicated={{"{unused.pop()}"}}'
        if unused and unreduced and rng.random() < 0.1:
            text += f', unreduced={{"{unused.pop()}"}}'
        return text + ">"

    def _split(self, mesh: Mesh, size: int, unused: list[str]) -> list[str]:
        """Takes axes or sub-axes that divide `size` from `unused`."""
        axes = []
        while unused and self.rng.random() < 0.55:
            name = unused[-1]
            whole = mesh.axes[name]
            part, text = whole, f'"{name}"'
            if whole > 2 and whole % 2 == 0 and self.rng.random() < 0.15:
                before, part = self.rng.choice([(1, 2), (2, whole // 2)])
                text += f":({before}){part}"
            if size % part != 0:
                break
            size //= part
            unused.pop()
            axes.append(text)
        return axes
