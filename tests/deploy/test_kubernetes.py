"""The manifests, before a real API server with no nodes."""

import json
import shutil
import subprocess
from contextlib import ExitStack

import pytest
import trustme
import yaml

from taskflow.api import exposition
from taskflow.core.settings import Settings
from taskflow.store.execution import queues
from tests.deploy.manual import snippet
from tests.support.servers import fetched, free_port
from tests.support.simulation import submit_many
from tests.support.stack import CHECKOUT, Process


def build(folder):
    command = [fetched("kustomize") / "bin/kustomize", "build", folder]
    return list(yaml.safe_load_all(subprocess.check_output(command)))


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    etcd_url, peer_url = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    port, authority = free_port(), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "tls")
    (folder / "tokens").write_text("secret,tests,tests,system:masters\n")
    commands = {
        fetched("etcd") / "bin/etcd": f"""--unsafe-no-fsync --listen-peer-urls={peer_url}
            --listen-client-urls={etcd_url} --advertise-client-urls={etcd_url}""",
        fetched("kubernetes-server") / "bin/kube-apiserver": f"""--etcd-servers={etcd_url}
            --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={port}
            --endpoint-reconciler-type=none --service-cluster-ip-range=10.0.0.0/24
            --tls-cert-file=tls --tls-private-key-file=tls --token-auth-file=tokens
            --service-account-key-file=tls --service-account-signing-key-file=tls
            --service-account-issuer=tests""",
    }
    client = [fetched("kubernetes-client") / "bin/kubectl", f"--server=https://127.0.0.1:{port}"]
    client += ["--certificate-authority=ca.pem", "--token=secret", "--warnings-as-errors"]

    def run(*arguments, documents=()):
        return subprocess.run(
            [*client, *arguments],
            input=yaml.safe_dump_all(documents),
            cwd=folder,
            env={"HOME": folder},
            capture_output=True,
            text=True,
        )

    with ExitStack() as servers:
        for program, flags in commands.items():
            server = Process([program, *flags.split()], folder / f"{program.name}.log", cwd=folder)
            servers.callback(server.kill_all)
        server.until(lambda: run("get", "--raw=/readyz").stdout == "ok", "the API server")
        yield run


@pytest.fixture
def overlay(tmp_path):
    (tmp_path / "k8s").symlink_to(CHECKOUT / "k8s")
    (tmp_path / "production").mkdir()
    (tmp_path / "production/kustomization.yaml").write_text(snippet("newName"))
    return tmp_path / "production"


@pytest.mark.opt_in
def test_the_api_server_accepts_them_under_the_restricted_policy(kubectl, overlay):
    for folder in (CHECKOUT / "k8s/base", CHECKOUT / "k8s/keda", overlay):
        # That kind exists only where KEDA is installed.
        documents = [each for each in build(folder) if each["kind"] != "ScaledObject"]
        applied = kubectl("apply", "--validate=strict", "-f", "-", documents=documents)
        assert applied.returncode == 0, applied.stderr

    deployment = next(each for each in documents if each["kind"] == "Deployment")
    deployment["spec"]["template"]["spec"]["securityContext"]["runAsNonRoot"] = False
    assert "violate PodSecurity" in kubectl("apply", "-f", "-", documents=[deployment]).stderr


@pytest.mark.opt_in
def test_the_manuals_overlay_reaches_every_pod(overlay):
    documents = build(overlay)
    (settings,) = (each for each in documents if each["kind"] == "ConfigMap")
    assert settings["data"].keys() >= {"TASKFLOW_MODULES", "TASKFLOW_AUTH"}
    pods = {
        each["metadata"]["name"]: each["spec"]["template"]["spec"]
        for each in documents
        if each["kind"] == "Deployment"
    }
    assert pods.keys() == {"api", "worker", "scheduler", "bridge"}
    for pod in pods.values():
        (container,) = pod["containers"]
        assert container["image"] == "registry.example.com/shop-tasks:1.0"
        assert container["envFrom"][0]["configMapRef"]["name"] == settings["metadata"]["name"]
        assert container.keys() >= {"livenessProbe", "readinessProbe"}
        assert pod["enableServiceLinks"] is False
    assert pods["worker"]["terminationGracePeriodSeconds"] >= Settings.load().grace_seconds + 10


def test_redis_keeps_every_task():
    documents = yaml.safe_load_all((CHECKOUT / "k8s/base/redis.yaml").read_text())
    (redis,) = (each for each in documents if each["kind"] == "StatefulSet")
    command = " ".join(redis["spec"]["template"]["spec"]["containers"][0]["args"])
    for option in ("--appendonly yes", "--appendfsync always", "--maxmemory-policy noeviction"):
        assert option in command


def test_kedas_query_counts_the_work_that_more_workers_could_take(store, worker, tmp_path):
    def assert_backlog(expected):
        text = exposition.render({"default": store.run(exposition.snapshot())}).decode()
        samples = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
        series = [
            {"series": name.replace("{", f'{{instance="{replica}",'), "values": value}
            for name, value in samples
            for replica in ("one", "two")
        ]
        check = {"expr": query, "exp_samples": [{"value": expected}]}
        tests = {"tests": [{"interval": "1m", "input_series": series, "promql_expr_test": [check]}]}
        (tmp_path / "tests.json").write_text(json.dumps(tests))
        subprocess.run([promtool, "test", "rules", "tests.json"], check=True)

    promtool = shutil.which("promtool") or pytest.skip("install Prometheus's promtool")
    scaled = yaml.safe_load((CHECKOUT / "k8s/keda/worker.yaml").read_text())
    query = scaled["spec"]["triggers"][0]["metadata"]["query"]
    assert_backlog(0)

    submit_many(store, 5)
    submit_many(store, 3, priority="high", queue="mail")
    submit_many(store, 100, delay=3600)
    submit_many(store, 200, queue="paused")
    store.run(queues.pause("paused"))
    worker.claim_one()
    assert_backlog(8)
