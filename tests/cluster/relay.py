"""Connections that can be delayed, counted and cut, and hosts that are reached over them with real OpenSSH."""

import contextlib
import os
import queue
import socket
import subprocess
import threading
import time
from collections.abc import Callable

from rig import Rig


class Relay:
    """Listens on loopback, and joins each caller to what `dial` returns. `delay` is that of a round trip."""

    def __init__(self, dial: Callable[[], socket.socket], delay: float) -> None:
        self.dial, self.delay, self.listener = dial, delay, socket.create_server(("127.0.0.1", 0))
        self.port: int = self.listener.getsockname()[1]
        self.ends: list[socket.socket] = []
        self.sizes: list[int] = []
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self) -> None:
        while True:
            ends = self.listener.accept()[0], self.dial()
            self.ends += ends
            for source, target in (ends, ends[::-1]):
                if target.family == socket.AF_INET:
                    target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                under_way = queue.SimpleQueue[tuple[float, bytes]]()
                threading.Thread(target=self.take, args=(source, under_way), daemon=True).start()
                threading.Thread(target=self.give, args=(target, under_way), daemon=True).start()

    def take(self, source: socket.socket, under_way: queue.SimpleQueue[tuple[float, bytes]]) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 20):
                self.sizes.append(len(data))
                under_way.put((time.monotonic() + self.delay / 2, data))
        under_way.put((0, b""))

    def give(self, target: socket.socket, under_way: queue.SimpleQueue[tuple[float, bytes]]) -> None:
        with contextlib.suppress(OSError):
            for due, data in iter(under_way.get, (0, b"")):
                time.sleep(max(0, due - time.monotonic()))
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def cut(self) -> None:
        while self.ends:
            with contextlib.suppress(OSError), self.ends.pop() as end:
                end.shutdown(socket.SHUT_RDWR)


class SshHost:
    """A folder in the rig's, which is the home of whoever logs in."""

    def __init__(self, rig: Rig, name: str, delay: float = 0) -> None:
        self.rig, self.name, self.address, self.folder = rig, name, f"ssh://{name}", rig.folder / name
        self.folder.mkdir()
        self.relay, key = Relay(self.start_server, delay), rig.folder / "key"
        if not key.exists():
            subprocess.check_call(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key])
            (rig.folder / "known").write_text(f"* {key.with_suffix('.pub').read_text()}")
            rig.environment["BRC_SSH"] = f"ssh -F {rig.folder}/ssh.conf"
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        (rig.folder / f"{name}.conf").write_text(
            f"HostKey {key}\nAuthorizedKeysFile {key}.pub\nStrictModes no\n"
            f"SetEnv HOME={self.folder} XDG_CACHE_HOME={rig.folder}/cache\n"
            f'ForceCommand cd {self.folder} && exec sh -c "$SSH_ORIGINAL_COMMAND"\n'
        )
        with (rig.folder / "ssh.conf").open("a") as settings:
            settings.write(
                f"Host {name}\nHostName 127.0.0.1\nPort {self.relay.port}\nIdentityFile {key}\nIdentitiesOnly yes\n"
                f"BatchMode yes\nUserKnownHostsFile {rig.folder}/known\nKexAlgorithms curve25519-sha256\n"
            )

    def start_server(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs:
            command = ["/usr/sbin/sshd", "-i", "-f", self.rig.folder / f"{self.name}.conf"]
            self.rig.spawn(command, stdin=theirs, stdout=theirs)
        return ours
