"""Small requests that the tests of several outputs share."""

import json

# Markup, quotes, a placeholder of the report's page, and both kinds of terminal escape.
HOSTILE = "</script><script>document.title='run'</script><img src=x>\"'\\{{data}}\x1b[2J\x9b1m"
# How a terminal and the report show it.
HOSTILE_SHOWN = HOSTILE.replace("\x1b", r"\x1b").replace("\x9b", r"\x9b")


def identity(mesh: object, tensor_type: str, spec: str) -> str:
    """A request that returns its one argument. `mesh` is a Mesh, or its spec."""
    argument = {"name": "a", "type": tensor_type, "sharding": {"spec": spec}}
    main = {"arguments": [argument], "results": [{"value": "a"}]}
    meshes = [{"spec": mesh} if isinstance(mesh, str) else mesh]
    return json.dumps({"program": {"meshes": meshes, "functions": [main]}})


def hostile(*, split: bool = True) -> str:
    """A matmul that has HOSTILE wherever a name can stand. If `split`, it needs an all_reduce."""
    over = {"axes": [HOSTILE] if split else []}
    origin = {"file": HOSTILE.replace("/", "|"), "line": 7, "scope": HOSTILE}
    arguments = [
        {"name": HOSTILE, "type": "8x16xf32", "sharding": {"dims": [{}, over]}},
        {"name": "b", "type": "16x8xf32", "sharding": {"dims": [over, {}]}},
    ]
    product = {"kind": "einsum", "equation": "mk,kn->mn", "operands": [HOSTILE, "b"]}
    main = {
        "arguments": arguments,
        "ops": [product | {"results": [{"name": "c"}], "origin": origin}],
        "results": [{"value": "c", "label": HOSTILE}],
    }
    axes = [{"name": HOSTILE, "size": 2}, {"name": f"unused{HOSTILE}", "size": 2}]
    return json.dumps({"program": {"meshes": [{"axes": axes}], "functions": [main]}})


# A mesh, a type and a spec, with the devices of each tile under its row and column labels.
TILINGS = [
    ("x=2,y=2", "8x16xf32", "P('x', None)", {("0:4", ""): "0, 1", ("4:8", ""): "2, 3"}),
    (
        "x=2,y=2",
        "4x6xf32",
        "P('y', 'x')",
        {("0:2", "0:3"): "0", ("0:2", "3:6"): "2", ("2:4", "0:3"): "1", ("2:4", "3:6"): "3"},
    ),
    (
        "x=2,y=2",
        "5xf32",
        "P(('y', 'x'))",
        {("", "0:2"): "0", ("", "2:4"): "2", ("", "4:5+1"): "1", ("", "padding"): "3"},
    ),
    ("x=8", "4xf32", "P('x:(2)2')", {("", "0:2"): "0, 1, 4, 5", ("", "2:4"): "2, 3, 6, 7"}),
    (
        {"axes": [{"name": "x", "size": 2}, {"name": "y", "size": 2}], "device_ids": [3, 1, 0, 2]},
        "3x4xf32",
        "P(None, 'y', unreduced={'x'})",
        {("", "0:2"): "3, 0", ("", "2:4"): "1, 2"},
    ),
    ("x=2", "?xf32", "P('x')", {("", "1/2"): "0", ("", "2/2"): "1"}),
    ("x=2", "f32", "P()", {("", ""): "0, 1"}),
]

# Rank 5 on 8,192 devices.
HUGE = identity("a=4,b=16,c=8,d=16", "8x3x64x32x100xbf16", "P('a', None, 'c', None, 'b')")
