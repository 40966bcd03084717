"""A submission server for tests. smtp.go says how it behaves."""
import asyncio
import base64
import json
import os
import ssl
import sys
import urllib.request

from aiosmtpd.smtp import SMTP, AuthResult

spool, keys, secure_port, plain_port, password, introspect_url = sys.argv[1:]
tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
tls.load_cert_chain(keys + "/cert.pem", keys + "/key.pem")


class Handler:
    taken = 0

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("unknown@"):
            return "550 5.1.1 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        first = envelope.rcpt_tos[0].split("@")[0]
        if first == "filtered":
            return "554 5.7.1 Looks like spam"
        Handler.taken += 1
        with open(spool + "/new", "wb") as file:
            file.write(f"Envelope: {envelope.mail_from} to {' '.join(envelope.rcpt_tos)}\r\n".encode() + envelope.original_content)
        os.rename(spool + "/new", f"{spool}/{Handler.taken:04}.eml")
        if first == "cut":
            server.transport.abort()
        if first == "stall":
            await asyncio.sleep(3600)
        return "250 OK"


async def auth_xoauth2(self, server, args):
    user, bearer = base64.b64decode(args[1]).decode().removesuffix("\x01\x01").split("\x01")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    token = json.load(direct.open(introspect_url, b"token=" + bearer.removeprefix("auth=Bearer ").encode()))
    if token["active"] and user == "user=" + token["username"]:
        return AuthResult(success=True, auth_data=user)
    await server.challenge_auth('{"status":"401","schemes":"bearer"}')
    return AuthResult(success=False, handled=False)


if introspect_url:
    Handler.auth_XOAUTH2 = auth_xoauth2


def session(**options):
    def authenticate(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password.decode() == password, handled=False)

    return lambda: SMTP(Handler(), hostname="localhost", authenticator=authenticate, auth_required=True, **options)


async def main():
    loop = asyncio.get_running_loop()
    await loop.create_server(session(auth_require_tls=False), "127.0.0.1", secure_port, ssl=tls)
    starttls = session(tls_context=tls, require_starttls=True, auth_exclude_mechanism=["PLAIN"])
    await (await loop.create_server(starttls, "127.0.0.1", plain_port)).serve_forever()


asyncio.run(main())
