"""TLS, with certificates made by the very commands in the organiser's guide."""

import re
import shlex
import shutil
import ssl
import subprocess
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
from cryptography import x509

from arena.protocol.errors import Reason
from arena.protocol.network.channels import Address
from arena.v1.accounts_pb2 import GetArenaRequest
from arena.v1.accounts_pb2_grpc import AccountServiceStub
from engine import InputError
from tests.programs import need
from tests.rig import refused
from tests.waiting import PATIENCE, soon

GUIDE = Path(__file__).parents[2] / "docs" / "organising.md"


def openssl(command, folder):
    subprocess.run(shlex.split(command), cwd=folder, check=True, capture_output=True)


@pytest.fixture
def pems(tmp_path):
    need(shutil.which("openssl"), "install openssl")
    for command in re.findall("^openssl .*", GUIDE.read_text("utf-8").replace("\\\n", ""), re.M):
        openssl(command, tmp_path)
    return tmp_path


def tls(folder, certificate="arena.crt", key="arena.key"):
    return f"[server]\ncertificate = '{folder / certificate}'\nkey = '{folder / key}'\n"


async def greet(rig, address):
    async with address.aio_channel() as channel:
        return await rig.call(AccountServiceStub(channel).GetArena, GetArenaRequest())


async def test_a_bot_plays_over_tls_with_a_private_ca(open_rig, pems):
    rig = await open_rig(tls(pems))
    ace, token = await rig.enter("ace", trial=True)
    rig.dial(token, address=Address.parse(f"localhost:{rig.arena.address.port}", pems / "ca.crt"))
    await soon(lambda: ace.version.passed_trial)


async def test_a_caller_without_the_ca_or_without_tls_is_told_what_to_add(open_rig, pems):
    rig = await open_rig(tls(pems))
    with refused(Reason.UNAVAILABLE, "give its CA with --ca"):
        await greet(rig, rig.arena.address)
    with refused(Reason.UNAVAILABLE, "put grpcs:// before"):
        await greet(rig, replace(rig.arena.address, tls=False))
    assert (await greet(rig, rig.arena.local_address)).name


@pytest.mark.parametrize(
    ("certificate", "key", "complaint"),
    [
        ("arena.crt", "ca.key", "not a certificate and its private key"),
        ("arena.key", "arena.crt", "check which is which"),
        ("arena.crt", "locked.key", "has a password"),
        ("missing.crt", "arena.key", "missing.crt: No such file"),
        ("arena.der", "arena.key", "not in PEM form"),
    ],
)
async def test_a_bad_certificate_or_key_is_named(open_rig, pems, certificate, key, complaint):
    openssl("openssl pkey -in arena.key -aes128 -passout pass:secret -out locked.key", pems)
    openssl("openssl x509 -in arena.crt -outform der -out arena.der", pems)
    with pytest.raises(InputError, match=complaint):
        await open_rig(tls(pems, certificate, key))


@pytest.mark.parametrize("host", ["0.0.0.0", "::"])
async def test_serving_other_machines_without_tls_is_refused(open_rig, host):
    with pytest.raises(InputError, match="or add --insecure"):
        await open_rig(f'[server]\nhost = "{host}"')


def test_the_insecure_flag_allows_it_and_the_address_says_so(shell):
    served = shell.serve("--host", "0.0.0.0", "--insecure", "--no-house-bots")
    assert not Address.parse(served.address).tls
    assert shell.json("register", "ada", "--server", f"127.0.0.1:{served.port}")["token"]


@pytest.mark.long
def test_one_certificate_serves_both_ports_and_the_ca_is_named_only_once(shell, pems):
    settings = shell.write("etc/own.toml", tls(Path("..")))
    served = shell.serve("--config", settings, "--no-house-bots")
    at = f"localhost:{served.port}"
    shell.run("register", "ada", "--server", at, "--ca", "ca.crt")
    assert shell.json("bots", "--server", at) == []
    assert [o["owner"] for o in shell.json("admin", "owners", "--data", "data")] == ["ada"]

    site = served.expect(r"The site is at (https://\S+)")[1]
    trusting = ssl.create_default_context(cafile=pems / "ca.crt")
    trusting.verify_flags |= ssl.VERIFY_X509_STRICT  # the default from Python 3.13
    assert httpx.get(site, verify=trusting, timeout=PATIENCE, trust_env=False).is_success


def test_the_documented_certificate_says_that_it_is_a_servers_as_safari_demands(pems):
    certificate = x509.load_pem_x509_certificate((pems / "arena.crt").read_bytes())
    usage = certificate.extensions.get_extension_for_class(x509.ExtendedKeyUsage).value
    assert x509.ExtendedKeyUsageOID.SERVER_AUTH in usage
