"""Small programs that are valid, or nearly so, in ways that producers seldom print."""

import pytest

from tests.tools.shardc import bytes_per_device


def all_reduce(rows, replicas=4, partitions=1):
    t = "tensor<256xf32>"
    groups = f"dense<{rows}> : tensor<{len(rows)}x{len(rows[0])}xi64>"
    grid = f"mhlo.num_replicas = {replicas} : i32, mhlo.num_partitions = {partitions} : i32"
    return f"""module attributes {{{grid}}} {{
      func.func @main(%x: {t}) -> {t} {{
        %y = "stablehlo.all_reduce"(%x) ({{
          ^bb0(%a: tensor<f32>, %b: tensor<f32>):
            %s = stablehlo.add %a, %b : tensor<f32>
            stablehlo.return %s : tensor<f32>
        }}) {{replica_groups = {groups}}} : ({t}) -> {t}
        return %y : {t}
      }}
    }}"""


def test_groups_of_several_sizes_cost_what_the_largest_does(shardc):
    reply = shardc.compile("-", stdin=all_reduce([[0, 1, 2], [3, -1, -1]]))
    assert bytes_per_device(reply) == 2 * 1024 * 2 // 3


@pytest.mark.parametrize(
    "text",
    [all_reduce([[0, 1, -1], [2, 3, -1]]), all_reduce([[0] + [-1] * 999], 1, 2**20)],
    ids=["every row", "on many devices"],
)
def test_needless_filling_of_groups_is_refused(shardc, text):
    done = shardc.run("compile", "-", stdin=text)
    assert (done.returncode, "with -1" in done.stderr) == (3, True)


def test_a_boolean_constant_needs_no_type(shardc):
    text = """func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
      %r = stablehlo.add %x, %x : tensor<8xf32>
      %b = arith.constant true
      %s = stablehlo.select %b, %r, %x : tensor<i1>, tensor<8xf32>
      return %s : tensor<8xf32>
    }"""
    assert shardc.compile("-", stdin=text)["results"][0]["type"] == "8xf32"


@pytest.mark.parametrize(("size", "status"), [(2, 0), (4, 3)])
def test_a_mesh_may_be_declared_again_if_it_is_the_same(shardc, size, status):
    meshes = '{xla.sdy.meshes = "{m = #sdy.mesh<[\\22a\\22=2]>}"}'
    text = f"""module attributes {{mhlo.frontend_attributes = {meshes}}} {{
      sdy.mesh @m = <["a"={size}]>
      func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {{ return %x : tensor<8xf32> }}
    }}"""
    assert shardc.run("compile", "-", stdin=text).returncode == status


def test_top_k_of_a_symbolic_batch_is_not_a_sort(shardc):
    x, results = "tensor<?x64xf32>", "tensor<?x4xf32>, tensor<?x4xi32>"
    text = f"""func.func @main(%x: {x}) -> ({results}) {{
      %v:2 = stablehlo.composite "chlo.top_k" %x {{decomposition = @f}} : ({x}) -> ({results})
      return %v#0, %v#1 : {results}
    }}
    func.func private @f(%x: {x}) -> ({results}) {{
      %v:2 = stablehlo.custom_call @sort(%x) : ({x}) -> ({results})
      return %v#0, %v#1 : {results}
    }}"""
    reply = shardc.compile("-", "--size", "0=0:8", "--mesh", "a=2", "--arg", "0=a", stdin=text)
    assert (bytes_per_device(reply), reply["summary"]["exact"]) == (0, True)


def test_a_failed_shape_assertion_has_a_bounded_message(shardc):
    """Filling it in takes time in proportion to its length times its fields."""
    fields = 40
    text = f"""func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {{
      %no = stablehlo.constant dense<false> : tensor<i1>
      %n = stablehlo.constant dense<7> : tensor<i32>
      stablehlo.custom_call @shape_assertion(%no{", %n" * fields})
        {{error_message = "{{31}} {{32}} {"z" * 5000}", has_side_effect = true}}
        : (tensor<i1>{", tensor<i32>" * fields}) -> ()
      return %x : tensor<?xf32>
    }}"""
    done = shardc.run("compile", "-", stdin=text)
    assert done.returncode == 3
    assert "of the program: 7 {32} zzz" in done.stderr
    assert "z" * 2048 not in done.stderr
