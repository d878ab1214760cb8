"""A seccomp filter for bubblewrap. It refuses the calls that would get round the sandbox's limits.

Those hold memory that no process is charged for, or make a user namespace. Each fails as it would
on an old kernel, so a runtime that tries one goes on to its other way.
"""

import errno
import platform
import struct

_X86_64, _AARCH64 = 0, 1
_MACHINES = {"x86_64": (_X86_64, 0xC000003E), "aarch64": (_AARCH64, 0xC00000B7)}
_REFUSED = {
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "msgget": (68, 186),
    "semget": (64, 190),
    "io_uring_setup": (425, 425),
    "add_key": (248, 217),
    "unshare": (272, 97),
    "clone3": (435, 435),  # a filter cannot read its flags
}
# These seem to work. A bot that gave way to all others would hold its match up, off its clock.
_IGNORED = {
    "setpriority": (141, 140),
    "sched_setscheduler": (144, 119),
    "sched_setattr": (314, 274),
}
_CLONE, _NEW_USER_NAMESPACE = (56, 220), 0x10000000
_X32_CALL = 0x40000000

# Classic BPF: instructions, offsets into `struct seccomp_data`, and verdicts.
_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x00050000


def seccomp_filter() -> bytes:
    """Empty on a processor whose calls are not listed here."""
    if platform.machine() not in _MACHINES:
        return b""
    column, architecture = _MACHINES[platform.machine()]
    refuse, allow = _step(_RETURN, _FAIL_WITH | errno.ENOSYS), _step(_RETURN, _ALLOW)
    steps = [_step(_LOAD, _ARCHITECTURE), _step(_IF_EQUAL, architecture, skip_if_so=1), refuse]
    steps += [_step(_LOAD, _NUMBER), _step(_IF_ANY_BIT, _X32_CALL, skip_if_not=1), refuse]
    for numbers in _REFUSED.values():
        steps += [_step(_IF_EQUAL, numbers[column], skip_if_not=1), refuse]
    for numbers in _IGNORED.values():
        steps += [_step(_IF_EQUAL, numbers[column], skip_if_not=1), _step(_RETURN, _FAIL_WITH | 0)]
    steps += [_step(_IF_EQUAL, _CLONE[column], skip_if_so=1), allow, _step(_LOAD, _FIRST_ARGUMENT)]
    steps += [_step(_IF_ANY_BIT, _NEW_USER_NAMESPACE, skip_if_not=1), refuse, allow]
    return b"".join(steps)


def clone_number() -> int:
    return _CLONE[_MACHINES[platform.machine()][0]]


def _step(instruction: int, value: int, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    return struct.pack("=HBBI", instruction, skip_if_so, skip_if_not, value)
