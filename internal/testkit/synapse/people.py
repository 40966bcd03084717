"""People who use Matrix through matrix-nio, a client that shares no code with Vigil's.

Each line of input is a JSON object with "do", "user" and the arguments of that method of Person.
Each is answered by a line with "result" or "error". Keys are kept in the current folder.
"""

import asyncio
import base64
import io
import json
import sys
import tempfile

import nio
from nio.crypto import decrypt_attachment


def ok(response):
    if isinstance(response, nio.ErrorResponse):
        raise RuntimeError(str(response))
    return response


class Person:
    def __init__(self):
        self.client = None
        self.timeline = []
        self.typing = []

    async def login(self, user, url, password):
        config = nio.AsyncClientConfig(encryption_enabled=True, max_timeouts=0)
        self.client = nio.AsyncClient(url, user, store_path=tempfile.mkdtemp(dir="."), config=config)
        ok(await self.client.login(password))
        await self.sync()

    async def sync(self):
        """Does what an app does in the background, and accepts every invitation."""
        client = self.client
        news = ok(await client.sync(timeout=0, sync_filter={"room": {"timeline": {"limit": 1000}}}))
        for room, info in news.rooms.join.items():
            self.timeline += [(room, event) for event in info.timeline.events]
            self.typing += [room for event in info.ephemeral if getattr(event, "users", None)]
        if client.should_upload_keys:
            ok(await client.keys_upload())
        if client.should_query_keys:
            ok(await client.keys_query())
        for room in news.rooms.invite:
            ok(await client.join(room))
        if news.rooms.invite:
            await self.sync()

    async def create(self, invite, direct=False, encrypted=False):
        state = [nio.EnableEncryptionBuilder().as_dict()] if encrypted else []
        return ok(await self.client.room_create(invite=invite or [], is_direct=direct, initial_state=state)).room_id

    async def invite(self, room, guest):
        ok(await self.client.room_invite(room, guest))

    async def leave(self, room):
        ok(await self.client.room_leave(room))

    async def redact(self, room, event):
        ok(await self.client.room_redact(room, event))

    async def new_key(self, room):
        self.client.invalidate_outbound_session(room)

    async def send(self, room, content, type="m.room.message", file=None):
        """Sends an event, with a file in base64 if one is given, and returns its id."""
        await self.sync()
        if file is not None:
            data = base64.b64decode(file)
            encrypted = self.client.rooms[room].encrypted
            stored, keys = await self.client.upload(io.BytesIO(data), encrypt=encrypted, filesize=len(data))
            url = ok(stored).content_uri
            content.update({"file": {"url": url, **keys}} if encrypted else {"url": url})
            content.setdefault("info", {})["size"] = len(data)
        return ok(await self.client.room_send(room, type, content, ignore_unverified_devices=True)).event_id

    async def download(self, content):
        keys = content.get("file")
        data = ok(await self.client.download((keys or content)["url"])).body
        if keys:
            data = decrypt_attachment(data, keys["key"]["k"], keys["hashes"]["sha256"], keys["iv"])
        return base64.b64encode(data).decode()

    async def events(self, after=0):
        """Lists the events of all rooms, decrypted if they can be."""
        await self.sync()
        return [
            {**event.source, "room_id": room, "decrypted": getattr(event, "decrypted", False)}
            for room, event in self.timeline[after:]
        ]

    async def typed(self):
        await self.sync()
        return self.typing


async def main():
    people = {}
    while line := await asyncio.to_thread(sys.stdin.readline):
        try:
            request = json.loads(line)
            do, user = request.pop("do"), request.pop("user")
            if do == "login":
                people[user] = Person()
                request["user"] = user
            answer = {"result": await getattr(people[user], do)(**request)}
        except Exception as error:
            answer = {"error": repr(error)}
        print(json.dumps(answer), flush=True)
    for person in people.values():
        await person.client.close()


asyncio.run(main())
