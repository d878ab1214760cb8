"""What a person or a watcher sees of a deal, to and from protobuf."""

from dataclasses import asdict

from arena.protocol.codec import ViewCodec
from arena.referee.results import Forfeit, Incident, IncidentKind
from arena.referee.sights import DealSights, Sight
from arena.v1 import site_pb2 as pb
from engine import View


def sights_to_proto(seen: DealSights, codec: ViewCodec) -> pb.SeenDeal:
    seat = seen.viewer or 0
    return pb.SeenDeal(
        viewer=seen.viewer,
        seats=seen.seats,
        moves=seen.moves,
        first=seen.first,
        steps=[
            pb.SeenStep(
                made=sight.made,
                view=codec.encode(
                    View(seat, tuple(sight.hands.get(seat, ())), sight.table), sight.events
                ),
                to_move=sight.to_move,
                legal=sight.legal,
                time_ms=time_ms,
            )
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


def _sight(step: pb.SeenStep, viewer: int | None, codec: ViewCodec) -> Sight:
    view, events = codec.decode(step.view)
    hands = {} if viewer is None else {viewer: view.hand}
    to_move = step.to_move if step.HasField("to_move") else None
    return Sight(step.made, view.table, hands, events, to_move, step.legal[:])
