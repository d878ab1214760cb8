"""What a person or a watcher sees of a deal, to and from protobuf."""

from dataclasses import asdict

from arena.protocol.codec import ViewCodec
from arena.referee.results import Forfeit, Incident, IncidentKind
from arena.referee.sights import DealSights, Sight, Unseen
from arena.v1 import site_pb2 as pb
from engine import View
from engine.observed import Observed


def sights_to_proto(seen: DealSights, codec: ViewCodec) -> pb.SeenDeal:
    return pb.SeenDeal(
        viewer=seen.viewer,
        seats=seen.seats,
        moves=seen.moves,
        first=seen.first,
        steps=[
            _step(sight, seen.viewer or 0, time_ms, codec)
            for sight, time_ms in zip(seen.sights, seen.times_ms, strict=True)
        ],
        places=seen.places,
        forfeits=[pb.SeenForfeit(**asdict(forfeit)) for forfeit in seen.forfeits],
        incidents=[pb.SeenIncident(**asdict(incident)) for incident in seen.incidents],
    )


def sights_from_proto(seen: pb.SeenDeal, codec: ViewCodec) -> DealSights:
    viewer = seen.viewer if seen.HasField("viewer") else None
    return DealSights(
        viewer,
        tuple(seen.seats),
        seen.moves,
        seen.first,
        [_sight(step, viewer, codec) for step in seen.steps],
        [step.time_ms for step in seen.steps],
        tuple(seen.places),
        tuple(Forfeit(f.seat, f.at_move) for f in seen.forfeits),
        tuple(Incident(i.seat, IncidentKind(i.kind), i.detail, i.at_move) for i in seen.incidents),
    )


def _step(sight: Sight, seat: int, time_ms: int, codec: ViewCodec) -> pb.SeenStep:
    failed = isinstance(sight.table, Unseen)
    view = View(seat, tuple(sight.hands.get(seat, ())), Observed("") if failed else sight.table)
    return pb.SeenStep(
        made=sight.made,
        view=codec.encode(view, sight.events),
        to_move=sight.to_move,
        legal=sight.legal,
        time_ms=time_ms,
        move=sight.move,
        is_opening=sight.is_opening,
        failed_at=sight.table.line if failed else None,
    )


def _sight(step: pb.SeenStep, viewer: int | None, codec: ViewCodec) -> Sight:
    view, events = codec.decode(step.view)
    hands = {} if viewer is None else {viewer: view.hand}
    to_move = step.to_move if step.HasField("to_move") else None
    table = Unseen(step.failed_at) if step.HasField("failed_at") else view.table
    return Sight(
        step.made, table, hands, events, to_move, step.legal[:], step.move, step.is_opening
    )
