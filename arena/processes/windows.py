"""What Windows has in place of a process group that can be killed: a job object."""

import ctypes
import sys
from ctypes import wintypes

assert sys.platform == "win32"

_CREATE_NEW_PROCESS_GROUP, _CREATE_SUSPENDED = 0x200, 0x4
START_FLAGS = _CREATE_NEW_PROCESS_GROUP | _CREATE_SUSPENDED
"""Ctrl-C misses a new group. It is suspended so that it starts nothing before it is in its job."""

_EXTENDED_LIMITS = 9
_KILL_ON_JOB_CLOSE = 0x2000
_MAY_TERMINATE, _MAY_SET_QUOTA, _MAY_RESUME = 0x1, 0x100, 0x800

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are used."""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", wintypes.DWORD * 2),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


class ProcessTree:
    """A process and all that it starts. They die at `kill`, or when this process ends."""

    def __init__(self, pid: int) -> None:
        """Adopt a process that was started with `START_FLAGS`, and let it run. Raises `OSError`."""
        self._job = wintypes.HANDLE(_checked(_kernel.CreateJobObjectW(None, None)))
        access = _MAY_TERMINATE | _MAY_SET_QUOTA | _MAY_RESUME
        process = wintypes.HANDLE(_checked(_kernel.OpenProcess(access, False, pid)))
        limits = _Limits(flags=_KILL_ON_JOB_CLOSE)
        try:
            _checked(
                _kernel.SetInformationJobObject(
                    self._job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits)
                )
            )
            _checked(_kernel.AssignProcessToJobObject(self._job, process))
            ctypes.WinDLL("ntdll").NtResumeProcess(process)
        except OSError:
            _kernel.TerminateProcess(process, 1)
            self.kill()
            raise
        finally:
            _kernel.CloseHandle(process)

    def kill(self) -> None:
        job, self._job = self._job, wintypes.HANDLE()
        if job:
            _kernel.TerminateJobObject(job, 1)
            _kernel.CloseHandle(job)


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result
