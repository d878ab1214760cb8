"""A runner's work for one stream: it builds what it is sent, and gives each seat a thread."""

import asyncio
import shutil
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from secrets import token_hex
from threading import Thread

from arena.marking.intake.admitting import take_in
from arena.marking.platforms import Delivered
from arena.marking.state import HandIn
from arena.processes.programs import MachineFault
from arena.processes.sandbox import Sandbox
from arena.protocol.codec import find_codec
from arena.protocol.network.streams import Outbox
from arena.runner.cluster import Cluster, ClusterSeat
from arena.runner.seats import BuiltBot, SandboxedSeat
from arena.sdk.seat import log
from arena.storage.accounts.uploads import TEXT_LIMIT, Upload
from arena.v1 import runner_pb2 as pb
from engine import InputError, find_game
from engine.observed import SPIEL, AbsentGame
from engine.text import printable


class _Place:
    """What the event loop shares with a seat's thread."""

    def __init__(self) -> None:
        self.inbox: SimpleQueue[bytes | None] = SimpleQueue()
        self.interrupt: Callable[[], None] = lambda: None

    def end(self, at_once: bool) -> None:
        self.inbox.put(None)
        if at_once:  # in a thread, since a container is slow to end
            Thread(target=self.interrupt, daemon=True).start()


class Shift:
    """Make it on the event loop, and `close` it. What it has to say is in `outbox`."""

    def __init__(self, sandbox: Sandbox, cluster: Cluster | None, home: Path) -> None:
        self.outbox: Outbox[bytes] = Outbox(iter)
        self._sandbox, self._cluster, self._store = sandbox, cluster, home / token_hex(4)
        self._loop = asyncio.get_running_loop()
        self._arriving: defaultdict[int, bytearray] = defaultdict(bytearray)
        self._folders: dict[int, Path] = {}
        """By version id, from when its code has come until it is dropped."""
        self._built: dict[Path, BuiltBot] = {}
        self._places: dict[tuple[int, str], _Place] = {}

    def take(self, said: pb.RunResponse, data: bytes) -> None:
        """`data` is the same, serialised."""
        id, key = said.version_id, (said.version_id, said.match_id)
        if said.HasField("code"):
            self._arriving[id] += said.code.data
            if len(self._arriving[id]) == said.code.size:
                self._drop(id)
                upload = Upload(said.code.file_name, bytes(self._arriving.pop(id)))
                self._folders[id] = folder = self._store / token_hex(8)
                _in_thread(self._build, id, upload, said.code.game, folder)
        elif said.drop:
            self._drop(id)
        elif said.HasField("seating"):
            self._places[key] = _Place()
            _in_thread(self._play, *key, self._places[key], self._folders[id])
        if place := self._places.get(key):
            place.inbox.put(data)
            if (last := said.messages[-1]).HasField("match_end"):
                place.end(at_once=bool(last.match_end.void_reason))

    def close(self) -> None:
        for place in list(self._places.values()):
            place.end(at_once=True)
        self._folders.clear()
        _in_thread(shutil.rmtree, self._store, True)

    def _drop(self, id: int) -> None:
        if folder := self._folders.pop(id, None):
            self._built.pop(folder, None)
            _in_thread(shutil.rmtree, folder, True)

    def _build(self, id: int, upload: Upload, game: str, folder: Path) -> None:
        try:
            find_codec(game)  # a plug-in game must be installed here too
            if game.startswith(SPIEL) and isinstance(absent := find_game(game), AbsentGame):
                raise absent.absence()  # or a bot that looks ahead would forfeit on this runner
            delivered = Delivered(upload.name, files=[upload.file])
            found = take_in(HandIn("bot", "it"), delivered, None, None, folder, self._sandbox)
            if found.launch:
                self._built[folder] = BuiltBot(folder / found.folder, found.launch)
            output = _sendable("\n".join([*found.notes, found.build_log]).strip())
            problem = _sendable(found.problem or "")
            built = pb.Built(file_hash=found.file_hash, output=output, problem=problem)
            news = pb.RunRequest(built=built)
        except Exception as error:
            news = _fault(error.__cause__ or error if isinstance(error, MachineFault) else error)
        if self._folders.get(id) == folder:
            self._say(id, "", news.SerializeToString())
        else:
            shutil.rmtree(folder, ignore_errors=True)

    def _play(self, id: int, match_id: str, place: _Place, folder: Path) -> None:
        seat: SandboxedSeat | ClusterSeat | None = None
        printed = ""
        try:
            built, far = self._built[folder], self._cluster
            seat = ClusterSeat(far, built, match_id) if far else SandboxedSeat(self._sandbox, built)
            place.interrupt = seat.interrupt
            for data in iter(place.inbox.get, None):
                if answer := seat.hear(data):
                    self._say(id, match_id, answer)
        except Exception as error:
            self._say(id, match_id, _fault(error).SerializeToString())
        del self._places[id, match_id]
        with suppress(Exception):  # its node may have gone
            printed = seat.close() if seat else ""
        self._say(id, match_id, pb.RunRequest(log=_sendable(printed)).SerializeToString())

    def _say(self, id: int, match_id: str, data: bytes) -> None:
        """From a thread, which may have outlived the loop."""
        head = pb.RunRequest(version_id=id, match_id=match_id).SerializeToString()
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self.outbox.put, head + data)


def _in_thread(work: Callable[..., object], *arguments: object) -> None:
    Thread(target=work, args=arguments, daemon=True).start()


def _sendable(text: str) -> str:
    """A message that the arena refused would end the stream, and so void every match."""
    return text[-TEXT_LIMIT:].encode(errors="replace").decode()


def _fault(error: BaseException) -> pb.RunRequest:
    is_foreseen = isinstance(error, InputError)
    why = printable(str(error) if is_foreseen else repr(error), 1_000)
    log.warning("An upload cannot be played here: %s", why, exc_info=not is_foreseen)
    return pb.RunRequest(fault=why)
