"""A private CA, and one server certificate from it."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


@dataclass(frozen=True)
class Issued:
    ca: Path
    cert: Path
    key: Path


def issue(folder, host):
    folder.mkdir(exist_ok=True)
    files = Issued(folder / "ca.crt", folder / "server.crt", folder / "server.key")
    ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    ca_name, now = x509.Name.from_rfc4514_string("CN=Test CA"), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string(f"CN={host}")
    for path, subject, holder, extension in (
        (files.ca, ca_name, ca_key, x509.BasicConstraints(ca=True, path_length=0)),
        (files.cert, name, key, x509.SubjectAlternativeName([x509.DNSName(host)])),
    ):
        days = now - timedelta(days=1), now + timedelta(days=1)
        unsigned = x509.CertificateBuilder(
            ca_name, subject, holder.public_key(), x509.random_serial_number(), *days
        )
        signed = unsigned.add_extension(extension, critical=False).sign(ca_key, hashes.SHA256())
        path.write_bytes(signed.public_bytes(Encoding.PEM))
    files.key.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    return files
