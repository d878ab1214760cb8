"""One upload in one match, in a sandbox of its own. Its methods block."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from arena.processes.sandbox import Sandbox
from arena.protocol import wire
from arena.referee import messages as m
from arena.sandboxed.bots import sandboxed_bot
from arena.sandboxed.languages import fit_for
from arena.sandboxed.launch import Launch
from arena.sdk.seat import Fault, Seat
from arena.v1 import runner_pb2 as pb
from engine import Setup
from engine.observed import UnrunGame


@dataclass(frozen=True)
class BuiltBot:
    folder: Path
    launch: Launch


class SandboxedSeat:
    """What any method raises is the runner's failure. A bot's own is in its answer."""

    def __init__(self, sandbox: Sandbox, built: BuiltBot) -> None:
        sandbox = fit_for(sandbox, built.folder, built.launch)
        self._bot = sandboxed_bot(sandbox, built.folder, built.launch)
        self._seat = Seat(lambda: self._bot, report=self._report)
        self._faults: dict[str, None] = {}
        self._charged_before = 0.0

    def hear(self, data: bytes) -> bytes:
        """From a serialised `RunResponse` to the `RunRequest` that answers it, if one does."""
        said, answer = pb.RunResponse.FromString(data), b""
        for whole in said.messages:
            body = getattr(whole, whole.WhichOneof("kind") or "")
            if whole.HasField("offer"):
                offer, self._codec = wire.read_offer(body)
                message: m.ToBot = _with_rules(offer, said.seating)
            else:
                message = wire.read_for_bot(body, self._codec)
            if isinstance(message, m.Turn) and not message.refusal:
                self._charged_before = self._bot.charged
            if isinstance(reply := self._seat.hear(message), m.FromBot):
                cost = pb.RunRequest(seconds=self._bot.charged - self._charged_before)
                answer += b"".join([*wire.pack_for_arena([reply]), cost.SerializeToString()])
        return answer

    def interrupt(self) -> None:
        """From another thread."""
        self._bot.interrupt()

    def close(self) -> str:
        """Returns the log for its owner."""
        self._bot.close()
        return "\n".join([self._bot.printed, *self._bot.tracebacks, *self._faults]).strip()

    def _report(self, error: BaseException) -> None:
        if isinstance(error, OSError | MemoryError) or type(error) is RuntimeError:
            raise error  # this machine is out of files, memory or threads
        if isinstance(error, Fault):
            self._faults[f"[No move: {error}.]"] = None


def _with_rules(offer: m.Offer, seating: pb.Seating) -> m.Offer:
    if not seating.rules_file:
        return offer
    usual = offer.terms.setup
    game = UnrunGame(usual.game.name, usual.game.edition, seating.rules_source, seating.rules_file)
    setup = Setup(game, usual.players, json.loads(seating.options_json))
    return replace(offer, terms=replace(offer.terms, setup=setup))
