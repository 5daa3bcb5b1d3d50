"""Scientific computing and control flow."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from tests.tools.make_corpus.common import Arg, Jit, P, Tree, indices, program


def laplacian(u: Array) -> Array:
    padded = jnp.pad(u, 1)
    return padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:] - 4 * u


@program(x=2, y=3)
def sci_heat_stencil() -> Jit:
    """Eight Jacobi steps written with interior slices and .at[].set, 2-D decomposition."""

    def step(_: Any, u: Array) -> Tree:
        return u.at[1:-1, 1:-1].set(
            0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
        )

    return Jit(lambda u: lax.fori_loop(0, 8, step, u), (Arg((96, 96), P("x", "y")),), P("x", "y"))


@program(x=2, y=2, z=2)
def sci_wave_roll() -> Jit:
    """Periodic 3-D wave equation with jnp.roll in a scan that records the energy."""

    def step(state: Tree, _: Any) -> Tree:
        u, old = state
        neighbours = sum(jnp.roll(u, shift, axis) for axis in range(3) for shift in (-1, 1))
        return (2 * u - old + 0.1 * (neighbours - 6 * u), u), jnp.sum(u * u)

    field = Arg((24, 24, 24), P("x", "y", "z"))
    return Jit(lambda u, old: lax.scan(step, (u, old), length=4), (field, field))


@program(x=4, y=2)
def sci_cumulative() -> Jit:
    """cumsum, reversed cummax and diff along sharded dimensions."""
    return Jit(
        lambda a: (
            jnp.cumsum(a, 0),
            lax.cummax(a, 1, reverse=True),
            jnp.diff(a, axis=0, prepend=0.0),
        ),
        (Arg((128, 64), P("x", "y")),),
        (P("x", "y"),) * 3,
    )


@program(x=4)
def sci_fft_poisson() -> Jit:
    """Spectral Poisson solve: rfft2 and irfft2 of a slab-sharded field."""

    def f(rho: Array) -> Array:
        k2 = jnp.fft.fftfreq(32, 1 / 32)[:, None] ** 2 + jnp.fft.rfftfreq(32, 1 / 32) ** 2
        return jnp.fft.irfft2(jnp.fft.rfft2(rho) / (1 + k2))

    return Jit(f, (Arg((32, 32), P("x")),), P("x"))


@program(x=2, y=2)
def sci_conjugate_gradient() -> Jit:
    """Matrix-free CG on a shifted Laplacian in a while loop with a data-dependent trip count."""
    return Jit(
        lambda b: jax.scipy.sparse.linalg.cg(lambda u: u - laplacian(u), b, maxiter=12)[0],
        (Arg((64, 64), P("x", "y")),),
    )


@program(x=2, y=4)
def sci_power_iteration() -> Jit:
    """Six products with A and its transpose, A sharded on both axes, the vector left to
    propagation.
    """

    def f(a: Array, v: Array) -> Array:
        def step(_: Any, v: Array) -> Tree:
            v = a.T @ (a @ v)
            return v / jnp.linalg.norm(v)

        return lax.fori_loop(0, 6, step, v)

    return Jit(f, (Arg((256, 256), P("x", "y")), Arg((256,), None)))


@program(x=2, y=4)
def sci_sort() -> Jit:
    """Sort along a sharded dimension, argsort of a sharded vector, and a median."""
    return Jit(
        lambda a, v: (jnp.sort(a, 1), jnp.argsort(v), jnp.median(a, 0)),
        (Arg((32, 128), P("x", "y")), Arg((512,), P(("x", "y")))),
    )


@program(x=2, y=2)
def sci_cond_switch() -> Jit:
    """cond on a global reduction, then a switch whose branches prefer different shardings."""

    def f(a: Array, b: Array, which: Array) -> Array:
        a = lax.cond(jnp.abs(a).max() > 0.5, lambda: a / jnp.abs(a).sum(0), lambda: a)
        return lax.switch(which, [lambda: a @ b, lambda: a.T + b, lambda: jnp.sin(a)])

    matrix = Arg((64, 64), P("x", "y"))
    return Jit(f, (matrix, matrix, indices((), P(), 3)))


@program(x=4)
def sci_gaussian_process() -> Jit:
    """RBF kernel of sharded points, Cholesky factor and triangular solves, lowered for TPU."""

    def f(points: Array, targets: Array, queries: Array) -> Array:
        def rbf(a: Array, b: Array) -> Array:
            return jnp.exp(-jnp.sum((a[:, None] - b) ** 2, -1))

        factor = jnp.linalg.cholesky(rbf(points, points) + jnp.eye(64))
        return rbf(queries, points) @ jax.scipy.linalg.cho_solve((factor, True), targets)

    return Jit(f, (Arg((64, 3), P("x")), Arg((64,), P("x")), Arg((256, 3), P("x"))), platform="tpu")
