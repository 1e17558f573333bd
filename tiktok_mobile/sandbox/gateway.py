"""The platform's front door, on loopback. It is reached as a proxy, so its hosts need no address.

The proxy's user name is the region that a request comes from, as a researcher's own fixed proxies would decide.
"""

import base64
import datetime
import ssl
from collections.abc import Callable, Mapping
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tiktok_mobile.files import open_private
from tiktok_mobile.sandbox.loopback import HttpHandler, LoopbackServer
from tiktok_mobile.traffic.exchange import Request, Response

DEFAULT_REGION = "US"

Site = Callable[[Request, str], Response]
"""Answers a request from a region."""


class _Handler(HttpHandler):
    server: "Gateway"
    _region = DEFAULT_REGION

    def do_CONNECT(self) -> None:
        if self.path.rpartition(":")[0] not in self.server.sites:
            self.reply(Response(status=403))  # it relays nothing
            return
        login = base64.b64decode(self.head.header("proxy-authorization").removeprefix("Basic "))
        if self.server.asks_login and not login:  # a browser gives its login only when it is asked
            self.reply(Response((("Proxy-Authenticate", 'Basic realm="sandbox"'),), status=407))
            return
        self._region = login.partition(b":")[0].decode().upper() or DEFAULT_REGION
        self.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        self.request = self.server.tls.wrap_socket(self.connection, server_side=True)
        self.setup()
        self.close_connection = False

    def do_POST(self) -> None:
        host = self.head.header("host").removesuffix(":443")
        request = Request(self.head.headers, self.read_body(), self.command, f"https://{host}{self.path}")
        site = self.server.sites.get(host) if isinstance(self.connection, ssl.SSLSocket) else None
        self.reply(site(request, self._region) if site else Response(status=403))

    do_GET = do_POST

    def finish(self) -> None:
        super().finish()
        self.connection.close()


class Gateway(LoopbackServer):
    def __init__(self, folder: Path, sites: Mapping[str, Site], asks_login: bool = False) -> None:
        self.sites, self.asks_login = sites, asks_login
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate(folder))
        super().__init__(_Handler)


def certificate(folder: Path) -> Path:
    """The key and self-signed certificate of every host under sandbox.invalid, made on first use."""
    path = folder / "platform.pem"
    if path.exists():
        return path
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "tiktok-mobile sandbox")])
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(days=1))
        .not_valid_after(now + datetime.timedelta(days=36500))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("*.sandbox.invalid")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open_private(draft := path.with_suffix(".new")) as file:
        file.write(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
        file.write(signed.public_bytes(pem))
    return draft.replace(path)
