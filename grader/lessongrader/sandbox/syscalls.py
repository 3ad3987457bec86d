"""Which system calls a confined process may make. Applied to all its threads at once.

It is a list of what is allowed, so that calls which later kernels add are refused. Absent on
purpose: sockets, tracing, mounts, namespaces, System V IPC, key rings, io_uring, and leaving the
process group, by which the grader finds and ends everything that a submission started.
"""

import errno
import os
import socket
import termios

import pyseccomp as seccomp
from py_landlock import Landlock

from lessongrader.sandbox import nvidia

_ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek sendfile
    copy_file_range close close_range dup dup2 dup3 pipe pipe2 flock fsync fdatasync fadvise64
    ftruncate stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2
    getdents getdents64 getcwd chdir fchdir readlink readlinkat umask creat mkdir mkdirat rmdir
    rename renameat renameat2 unlink unlinkat link linkat symlink symlinkat mknod mknodat
    mmap munmap mremap mprotect madvise mincore msync brk membarrier get_mempolicy mbind
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    epoll_pwait2 eventfd eventfd2 timerfd_create timerfd_settime timerfd_gettime
    accept accept4 recvfrom recvmsg sendto sendmsg shutdown getsockname getpeername getsockopt
    setsockopt futex futex_waitv set_robust_list set_tid_address rseq arch_prctl sched_yield
    sched_getaffinity sched_getparam sched_getscheduler sched_get_priority_max
    sched_get_priority_min getcpu getpriority rt_sigaction rt_sigprocmask rt_sigreturn
    rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack restart_syscall pause alarm
    getitimer setitimer nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time
    times getrusage getrlimit sysinfo uname getrandom getpid getppid gettid getpgrp getpgid getsid
    getuid geteuid getgid getegid getresuid getresgid getgroups capget
    fork vfork execve execveat wait4 waitid exit exit_group
""".split()  # noqa: SIM905

# Landlock does not guard a file's mode, owner or times. Copying a file sets them, so these report
# success and do nothing. So does setting a priority, without which ZeroMQ aborts.
_IGNORED = """
    chmod fchmod fchmodat chown fchown lchown fchownat utime utimes utimensat futimesat
    sched_setscheduler sched_setparam setpriority
""".split()  # noqa: SIM905

_UNSUPPORTED = ("getxattr", "lgetxattr", "fgetxattr", "listxattr", "llistxattr", "flistxattr")
_IOCTLS = (termios.FIONREAD, termios.FIONBIO, termios.FIOCLEX, termios.FIONCLEX)
_CLONE_NAMESPACES = 0x7E020080
_CLONE_PARENT = 0x8000
_PR_SET_NAME, _PR_GET_NAME = 15, 16
# Duplicating, flags and locks; not F_SETOWN, which aims a signal at another process.
_FCNTLS = (*range(8), 36, 37, 38, 1030)
_LANDLOCK_SCOPES_SIGNALS = 6


def restrict(gpu: bool = False, under_landlock: bool = True) -> None:
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
    rules.set_attr(seccomp.Attr.CTL_TSYNC, 1)

    def add(name: str, *conditions: object, action: int = seccomp.ALLOW) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:  # not every processor has all
            rules.add_rule(action, name, *conditions)

    def equal(index: int, value: int) -> object:
        return seccomp.Arg(index, seccomp.EQ, value)

    def masked(index: int, mask: int, value: int) -> object:
        return seccomp.Arg(index, seccomp.MASKED_EQ, mask, value)

    for name in _ALLOWED:
        add(name)
    for name in _IGNORED:
        add(name, action=seccomp.ERRNO(0))
    for name in _UNSUPPORTED:
        add(name, action=seccomp.ERRNO(errno.ENOTSUP))
    for name in ("socket", "connect"):
        add(name, action=seccomp.ERRNO(errno.ENETUNREACH))
    # A datagram pair could still send to any socket by its path.
    add("socketpair", equal(0, socket.AF_UNIX), masked(1, 0xF, socket.SOCK_STREAM))
    # Before its third version, Landlock lets a file that is opened to read be truncated.
    for name, flags in (("open", 1), ("openat", 2)):
        add(name, masked(flags, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            add(name, masked(flags, os.O_ACCMODE, mode))
    add("clone", masked(0, _CLONE_NAMESPACES | _CLONE_PARENT, 0))
    add("prlimit64", equal(0, 0))
    add("sched_setaffinity", equal(0, 0))
    for request in _IOCTLS:
        add("ioctl", equal(1, request))
    for mask, value in nvidia.IOCTLS if gpu else ():
        add("ioctl", masked(1, mask, value))
    for command in _FCNTLS:
        add("fcntl", equal(1, command))
    for option in (_PR_SET_NAME, _PR_GET_NAME):
        add("prctl", equal(0, option))
    scoped = under_landlock and Landlock().abi_version >= _LANDLOCK_SCOPES_SIGNALS
    for name in ("kill", "tgkill"):
        add(name, *(() if scoped else (equal(0, os.getpid()),)))
    rules.load()
