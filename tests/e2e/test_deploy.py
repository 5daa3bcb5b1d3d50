"""The Kubernetes manifests and the systemd unit, against the real server."""

import contextlib
import json
import re
import shlex
import shutil
import subprocess
import urllib.request

import pytest
import yaml

from tests.tools.certificates import issue
from tests.tools.programs import ROOT

PROGRAM = ROOT / "examples/seed_matmul_contracting.mlir"
UNIT = ROOT / "deploy/shardc-server.service"


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout


@pytest.fixture(scope="module", params=["", "mtls"], ids=["plain", "mtls"])
def resources(request):
    """By kind."""
    built = output("kustomize", "build", ROOT / "deploy/kubernetes" / request.param)
    return {resource["kind"]: resource for resource in yaml.safe_load_all(built)}


def pod_of(resources):
    """The pod's spec, its container, and the container's flags by name."""
    pod = resources["Deployment"]["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    return pod, container, dict(argument.split("=") for argument in container["args"])


@contextlib.contextmanager
def running(binary, arguments):
    """The process, and by each port that `arguments` name, the loopback address in its place."""
    address = re.compile(r"[\d.]+:(\d+)$")
    flags = dict(re.findall(r"--(\S*listen)[= ]\S+:(\d+)", " ".join(arguments)))
    command = [binary, *(address.sub("127.0.0.1:0", argument) for argument in arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            addresses = {}
            for _ in flags:
                _, role, _, bound = process.stdout.readline().split()
                addresses[int(flags["listen" if role == "listening" else f"{role}-listen"])] = bound
            yield process, addresses
        finally:
            process.kill()


def test_the_resources_fit_together(resources, shardc):
    deployment = resources["Deployment"]
    pod, container, flags = pod_of(resources)
    labels = deployment["spec"]["template"]["metadata"]["labels"]
    assert resources["Service"]["spec"]["selector"] == labels
    assert resources["Service"]["spec"]["clusterIP"] == "None"
    assert resources["PodDisruptionBudget"]["spec"]["selector"]["matchLabels"] == labels
    scaled = resources["HorizontalPodAutoscaler"]["spec"]["scaleTargetRef"]
    assert (scaled["kind"], scaled["name"]) == ("Deployment", deployment["metadata"]["name"])
    assert container["image"] == f"localhost/shardc:{shardc.output('--version').split()[-1]}"

    # Clients of a headless service dial the pods, so its ports must be theirs.
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    assert all(ports[p["targetPort"]] == p["port"] for p in resources["Service"]["spec"]["ports"])
    listening = {value for flag, value in flags.items() if flag.endswith("listen")}
    assert listening == {f"0.0.0.0:{port}" for port in ports.values()}

    drain = int(flags["--drain-notice"]) + int(flags["--drain-grace"])
    assert drain < pod["terminationGracePeriodSeconds"]
    limit = int(container["resources"]["limits"]["memory"].removesuffix("Gi")) << 30
    requests = int(flags["--workers"]) * int(flags["--max-memory-bytes"])
    assert requests + int(flags["--max-queue-bytes"]) < limit


def test_the_pod_meets_the_restricted_standard(resources):
    pod, container, _ = pod_of(resources)
    assert pod["securityContext"]["runAsNonRoot"] is True
    assert pod["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
    assert container["securityContext"]["allowPrivilegeEscalation"] is False
    assert container["securityContext"]["capabilities"] == {"drop": ["ALL"]}
    assert all("secret" in volume for volume in pod.get("volumes", []))


def mount_secret(folder):
    """Gives the flags of a client that the secret admits."""
    authority = issue(folder, "ca")
    issue(folder, "tls", authority)
    return "--tls-ca", authority.certificate, *issue(folder, "client", authority).flags


def test_the_server_runs_as_the_manifest_says(resources, server_binary, shardc, tmp_path):
    _, container, _ = pod_of(resources)
    arguments, credentials = container["args"], ()
    for mount in container.get("volumeMounts", []):
        arguments = [argument.replace(mount["mountPath"], str(tmp_path)) for argument in arguments]
        credentials = mount_secret(tmp_path)
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}

    with running(server_binary, arguments) as (process, addresses):

        def probe(name):
            target = container[name]["grpc"]
            request = json.dumps({"service": target.get("service", "")})
            health = ("-import-path", ROOT / "proto", "-proto", "grpc/health/v1/health.proto")
            call = ("-d", request, addresses[target["port"]], "grpc.health.v1.Health/Check")
            return json.loads(output("grpcurl", "-plaintext", *health, *call))["status"]

        assert probe("readinessProbe") == probe("livenessProbe") == "SERVING"
        server = ("--server", addresses[ports["grpc"]])
        assert shardc.compile(PROGRAM, *server, *credentials) == shardc.compile(PROGRAM)
        if credentials:
            anonymous = shardc.run("compile", PROGRAM, *server, *credentials[:2], "--retries=0")
            assert anonymous.returncode == 4
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{addresses[ports['metrics']]}/metrics", timeout=60) as page:
            assert b"shardc_" in page.read()

        process.terminate()
        assert any(probe("readinessProbe") == "NOT_SERVING" for _ in range(20))
        assert probe("livenessProbe") == "SERVING"


def unit_command():
    return shlex.split(re.search(r"^ExecStart=(.*)", UNIT.read_text(), re.M)[1])


def test_the_server_runs_as_the_unit_says(server_binary, shardc):
    with running(server_binary, unit_command()[1:]) as (process, addresses):
        assert shardc.compile(PROGRAM, "--server", addresses[50051]) == shardc.compile(PROGRAM)
        process.terminate()
        assert process.wait(60) == 0


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_unit(server_binary, tmp_path):
    # It checks that the program exists, and only warns of a setting that it cannot read.
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace(unit_command()[0], f'"{server_binary}"'))
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert UNIT.name not in done.stderr
