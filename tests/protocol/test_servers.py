import logging

from grpc._cython.cygrpc import ExecuteBatchError

from arena.protocol.network.servers import grpc_server


async def test_a_peer_that_hangs_up_as_its_status_is_sent_is_not_logged_but_a_fault_is(caplog):
    """The race cannot be timed from outside, so this logs what gRPC does when it is lost."""
    grpc_server([])
    log = logging.getLogger("grpc._cython.cygrpc")
    log.error("hung up", exc_info=ExecuteBatchError("SendStatusFromServerOperation"))
    log.error("a fault", exc_info=KeyError())
    assert caplog.messages == ["a fault"]
