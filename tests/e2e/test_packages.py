"""What `./dev package` writes, used away from the checkout and the build environment."""

import contextlib
import gzip
import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pytest

from tests.tools.packages import package
from tests.tools.programs import ROOT

PROGRAM = (ROOT / "examples/seed_matmul_contracting.mlir").read_text()
SYSTEM = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}


def run(*command, **options):
    options = {"env": SYSTEM, "cwd": "/", **options}
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def is_allowed(*command):
    return subprocess.run([*command, "true"], env=SYSTEM, capture_output=True).returncode == 0


@pytest.fixture(scope="module")
def scratch():
    """Outside the checkout, and open to other users."""
    with tempfile.TemporaryDirectory(prefix="shardc packages ") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def dist(scratch, shardc, server_binary):
    return package(scratch / "dist", shardc.path, server_binary)


@pytest.fixture(scope="module")
def unpacked(dist, scratch):
    shutil.unpack_archive(next(dist.glob("*.tar.gz")), scratch / "archive", filter="data")
    (top,) = (scratch / "archive").iterdir()
    return top


@contextlib.contextmanager
def listening(*command):
    """The address and the process id of a server, which must exit with 0 on SIGTERM."""
    with subprocess.Popen(
        command, env=SYSTEM, cwd="/", stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stdout.readline().split()[-1], server.pid
            server.terminate()
            assert server.wait(60) == 0
        finally:
            server.kill()


def mapped_libraries(pid):
    return set(re.findall(r" (/.*\.so[.\d]*)$", Path(f"/proc/{pid}/maps").read_text(), re.M))


def assert_compiles(command, address):
    flags = "--server", address, "--format", "json"
    plan = json.loads(run(*command, "compile", "-", *flags, input=PROGRAM))
    assert plan["summary"]["bytes_per_device"] == "1024"


def test_the_archive_serves_with_the_build_environment_hidden(unpacked):
    cover = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
    hidden = ["unshare", "--map-root-user", "--mount", "sh", "-c", cover, "sh", ROOT, sys.prefix]
    # Where namespaces are not allowed, the list of libraries below is the proof.
    hidden = hidden if is_allowed(*hidden) else []
    link = unpacked.parent.parent / "linked-server"
    link.symlink_to(unpacked / "bin/shardc-server")
    with listening(*hidden, link, "--listen", "127.0.0.1:0") as (address, pid):
        assert_compiles([*hidden, unpacked / "bin/shardc"], address)
        foreign = {Path(p) for p in mapped_libraries(pid) if not Path(p).is_relative_to(unpacked)}
    c_library = {"ld-linux-x86-64", "libc", "libdl", "libm", "libpthread", "librt"}
    assert {path.name.split(".")[0] for path in foreign} <= c_library


def test_the_archive_names_no_path_of_this_machine(unpacked):
    for file in filter(Path.is_file, unpacked.rglob("*")):
        data = file.read_bytes()
        assert not any(os.fsencode(f"{path}/") in data for path in (sys.prefix, ROOT)), file
    binaries = [*unpacked.glob("bin/*"), *unpacked.glob("lib/*")]
    dynamic = run(shutil.which("readelf"), "--dynamic", *binaries)
    paths = {p for found in re.findall(r"path: \[(.*)\]", dynamic) for p in found.split(":")}
    assert "$ORIGIN/../lib" in paths
    assert all(path.startswith("$ORIGIN") for path in paths)


def assert_licensed(prefix):
    folder = prefix / "share/licenses/shardc"
    index = (folder / "README").read_text()
    listed = re.findall(r"^  (\S+)$", index, re.M)
    assert sorted(listed) == sorted(path.name for path in prefix.glob("lib/*"))
    for name in re.findall(r"^(\S+) \d\S* \S+: ", index, re.M):
        assert any(path.stat().st_size > 500 for path in (folder / name).iterdir())
    assert "Apache License" in (folder / "libgrpc/LICENSE").read_text()
    assert "GNU GENERAL PUBLIC LICENSE" in (folder / "libstdcxx/COPYING3").read_text()


def test_the_archive_has_licences_and_completions(unpacked, shardc):
    assert_licensed(unpacked)
    script = unpacked / "share/bash-completion/completions/shardc"
    assert script.read_text() == shardc.output("completion", "bash")


def unpack_image(path, root):
    """Follows the layout from its index to the files, checking each digest. Gives the config."""
    with tarfile.open(path) as archive:
        files = {m.name: archive.extractfile(m).read() for m in archive if m.isfile()}

    def blob(descriptor):
        digest = descriptor["digest"].removeprefix("sha256:")
        data = files[f"blobs/sha256/{digest}"]
        assert (hashlib.sha256(data).hexdigest(), len(data)) == (digest, descriptor["size"])
        return data

    manifest = json.loads(blob(json.loads(files["index.json"])["manifests"][0]))
    config, (layer,) = blob(manifest["config"]), map(blob, manifest["layers"])
    (docker,) = json.loads(files["manifest.json"])
    assert (files[docker["Config"]], files[docker["Layers"][0]]) == (config, layer)

    image, tar = json.loads(config), gzip.decompress(layer)
    assert image["rootfs"]["diff_ids"] == [f"sha256:{hashlib.sha256(tar).hexdigest()}"]
    with tarfile.open(fileobj=io.BytesIO(tar)) as archive:
        archive.extractall(root, filter="fully_trusted")
    root.chmod(0o755)
    return image["config"]


def test_the_image_serves_as_its_own_user(dist, scratch):
    root = scratch / "rootfs"
    config = unpack_image(next(dist.glob("*-image.tar")), root)
    assert_licensed(root / "usr")
    user, group = config["User"].split(":")
    assert int(user) > 0

    # Of all that a container engine adds, the programs need only this.
    (root / "dev/urandom").touch()
    add_device = "sh", "-c", 'mount --bind /dev/urandom "$0" && exec "$@"', root / "dev/urandom"
    chroot = ["unshare", "--mount", *add_device, "chroot", f"--userspec={user}:{group}"]
    as_user = "unshare", f"--map-user={user}", f"--map-group={group}", "--root"
    namespace = ["unshare", "--map-root-user", "--mount", *add_device, *as_user]
    enter = next((way for way in (chroot, namespace) if is_allowed(*way, "/")), None)
    if enter is None:
        pytest.skip("neither chroot nor a user namespace is allowed")
    arguments = [re.sub(r"^0\.0\.0\.0:\d+$", "127.0.0.1:0", word) for word in config["Cmd"]]
    assert "127.0.0.1:0" in arguments
    with listening(*enter, root, *config["Entrypoint"], *arguments) as (address, pid):
        assert_compiles([*enter, root, "/usr/bin/shardc"], address)
        assert all(Path(path).is_relative_to(root) for path in mapped_libraries(pid))
        owner = Path(f"/proc/{pid}").stat().st_uid
    assert owner == (int(user) if enter is chroot else os.getuid())


def install(folder, requirement):
    """The Python of a new virtual environment, which sees this one's packages."""
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", folder)
    python = folder / "bin/python"
    offline = "--no-build-isolation", "--no-deps", "--no-index", "--no-cache-dir", "--no-compile"
    run(python, "-m", "pip", "install", *offline, requirement)
    return python


COMPILE = """
import importlib.metadata, pathlib, re, shardc, sys
generated = pathlib.Path(shardc.v1.service_pb2.__file__).read_text()
least = re.search("Protobuf Python Version: (.+)", generated)[1]
assert f"protobuf>={least}" in importlib.metadata.requires("shardc")
assert shardc.__file__.startswith(sys.prefix)
for typed in ("py.typed", "v1/service_pb2.pyi"):
    assert (pathlib.Path(shardc.__file__).parent / typed).exists()
print(shardc.compile(sys.stdin.read()).results[0].spec)
"""


@pytest.fixture(scope="module")
def from_wheel(dist, scratch):
    return install(scratch / "from-wheel", next(dist.glob("*manylinux*.whl")))


def test_the_wheel_compiles_with_its_own_server(from_wheel, scratch):
    assert run(from_wheel, "-c", COMPILE, input=PROGRAM, env={"PATH": ""}) == "P(None, None)\n"
    assert_licensed(next(scratch.glob("from-wheel/lib/*/site-packages/shardc/_bundle")))


def test_the_wheel_has_the_commands(from_wheel):
    commands = [from_wheel.with_name("shardc")], [from_wheel, "-m", "shardc"]
    server = from_wheel.with_name("shardc-server")
    with listening(server, "--listen", "127.0.0.1:0") as (address, _):
        for command in commands:
            assert_compiles(command, address)
            over = [*command, "compile", "-", "--max-bytes", "1"]
            done = subprocess.run(over, input=PROGRAM, capture_output=True, text=True, env=SYSTEM)
            assert (done.returncode, "OVER_BUDGET" in done.stderr) == (1, True)


def test_the_wheel_needs_no_glibc_after_2_28(dist):
    (minor,) = re.findall(r"manylinux_2_(\d+)_", " ".join(path.name for path in dist.iterdir()))
    assert int(minor) <= 28


def test_the_client_wheel_has_no_machine_code(dist, scratch, unpacked):
    wheel = next(dist.glob("*-py3-none-any.whl"))
    with zipfile.ZipFile(wheel) as archive:
        assert not any(archive.read(name).startswith(b"\x7fELF") for name in archive.namelist())
    python = install(scratch / "from-client-wheel", wheel)
    assert not python.with_name("shardc").exists()
    with listening(unpacked / "bin/shardc-server", "--listen", "127.0.0.1:0") as (address, _):
        remote = {"PATH": "", "SHARDC_SERVER": address}
        assert run(python, "-c", COMPILE, input=PROGRAM, env=remote) == "P(None, None)\n"
    command = python, "-m", "shardc", "--version"
    assert run(*command, env={"PATH": unpacked / "bin"}).startswith("shardc ")
    done = subprocess.run(command, capture_output=True, text=True, env={"PATH": ""})
    assert (done.returncode, "install the wheel for Linux" in done.stderr) == (2, True)


def test_the_proto_files_are_shipped_for_other_languages(unpacked, from_wheel, tmp_path):
    names = sorted(path.relative_to(ROOT / "proto") for path in ROOT.glob("proto/shardc/v1/*"))
    (site_packages,) = from_wheel.parents[1].glob("lib/*/site-packages")
    for name in names:
        text = (ROOT / "proto" / name).read_text()
        assert (unpacked / "share/shardc/proto" / name).read_text() == text
        assert (site_packages / name).read_text() == text
        assert re.findall(r"^option (.*);", text, re.M) == [
            'go_package = "shardc/v1;shardcv1"',
            "java_multiple_files = true",
            f'java_outer_classname = "{name.stem.title().replace("_", "")}Proto"',
            'java_package = "shardc.v1"',
        ]
    run(shutil.which("protoc"), f"-I{site_packages}", f"--java_out={tmp_path}", *names)
    assert (tmp_path / "shardc/v1/CompileRequest.java").exists()


def test_the_package_installs_from_a_git_url(unpacked, tmp_path):
    # A repository of its own has the changes that are not committed yet.
    repository = tmp_path / "repository"
    for folder in ("client/python", "core/api", "proto"):
        shutil.copytree(ROOT / folder, repository / folder)
    shutil.copy(ROOT / ".gitignore", repository)
    author = "-c", "user.name=Test", "-c", "user.email=test@example.invalid"
    for command in (["init"], ["add", "."], [*author, "commit", "--message=All"]):
        run("git", *command, cwd=repository)
    assert "_pb2" not in run("git", "ls-files", cwd=repository)

    python = install(tmp_path / "venv", f"git+{repository.as_uri()}#subdirectory=client/python")
    on_path = {"PATH": unpacked / "bin"}
    assert run(python, "-c", COMPILE, input=PROGRAM, env=on_path) == "P(None, None)\n"


def test_packing_again_gives_the_same_bytes(dist, scratch, shardc, server_binary):
    again = package(scratch / "again", shardc.path, server_binary, umask=0o077)
    assert (again / "SHA256SUMS").read_text() == (dist / "SHA256SUMS").read_text()
    assert run("sha256sum", "--check", "SHA256SUMS", cwd=again).count(": OK") == 4
