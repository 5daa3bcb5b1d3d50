"""A container image: the tar of an OCI image layout, which also has Docker's own manifest."""

import hashlib
import json

from deploy.package.files import File, Files, Folder, Link, Tree, compress, tar, under

_USER_ID = 65532
_PLATFORM = {"architecture": "amd64", "os": "linux"}
_MEDIA = "application/vnd.oci.image"


def image(bundle: Files, version: str, level: int) -> bytes:
    """An image of one layer. `bundle` must hold the C library and its loader."""
    name = f"localhost/shardc:{version}"
    layer = tar(_root_filesystem(bundle))
    packed = compress(layer, level)
    config = _json(_config(version, layer))
    manifest = _json(
        {
            "schemaVersion": 2,
            "mediaType": f"{_MEDIA}.manifest.v1+json",
            "config": _descriptor("config.v1+json", config),
            "layers": [_descriptor("layer.v1.tar+gzip", packed)],
        }
    )
    entry = _descriptor("manifest.v1+json", manifest) | {
        "platform": _PLATFORM,
        "annotations": {
            "io.containerd.image.name": name,
            "org.opencontainers.image.ref.name": version,
        },
    }
    index = {"schemaVersion": 2, "mediaType": f"{_MEDIA}.index.v1+json", "manifests": [entry]}
    docker = [{"Config": _path(config), "RepoTags": [name], "Layers": [_path(packed)]}]
    return tar(
        {
            "oci-layout": File(_json({"imageLayoutVersion": "1.0.0"})),
            "index.json": File(_json(index)),
            "manifest.json": File(_json(docker)),
            **{_path(blob): File(blob) for blob in (packed, config, manifest)},
        }
    )


def _root_filesystem(bundle: Files) -> Tree:
    return {
        **under("usr", bundle),
        # The programs name their loader in /lib64. It also looks there for libraries, and so
        # needs no /proc in which to look up $ORIGIN.
        "lib64": Link("usr/lib"),
        "etc/passwd": File(f"shardc:x:{_USER_ID}:{_USER_ID}::/:/sbin/nologin\n".encode()),
        "etc/group": File(f"shardc:x:{_USER_ID}:\n".encode()),
        "dev": Folder(),
        "proc": Folder(),
        "sys": Folder(),
        "tmp": Folder(0o1777),
    }


def _config(version: str, layer: bytes) -> dict[str, object]:
    return {
        **_PLATFORM,
        "config": {
            # A number, since Kubernetes cannot tell from a name that the user is not root.
            "User": f"{_USER_ID}:{_USER_ID}",
            "Env": ["PATH=/usr/bin"],
            "Entrypoint": ["/usr/bin/shardc-server"],
            "Cmd": ["--listen", "0.0.0.0:50051"],
            "ExposedPorts": {"50051/tcp": {}},
            "WorkingDir": "/",
            "Labels": {
                "org.opencontainers.image.title": "shardc",
                "org.opencontainers.image.version": version,
            },
        },
        "rootfs": {"type": "layers", "diff_ids": [_digest(layer)]},
        "history": [{"created_by": "./dev package"}],
    }


def _json(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def _digest(blob: bytes) -> str:
    return f"sha256:{hashlib.sha256(blob).hexdigest()}"


def _path(blob: bytes) -> str:
    return "blobs/" + _digest(blob).replace(":", "/")


def _descriptor(kind: str, blob: bytes) -> dict[str, object]:
    return {"mediaType": f"{_MEDIA}.{kind}", "digest": _digest(blob), "size": len(blob)}
