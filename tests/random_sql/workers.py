"""Two workers on loopback, of which one is killed in the middle of its work."""

import socket
import subprocess
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

# Beyond a greeting, and within the first results.
BYTES_BEFORE_KILL = 1500


@contextmanager
def worker(program: Path, root: Path) -> Iterator[tuple[subprocess.Popen[str], str]]:
    command = [str(program), "--listen", "127.0.0.1:0", "--root", str(root)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            assert process.stdout
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()


@contextmanager
def failing_cluster(program: Path, root: Path, killed: threading.Event) -> Iterator[Path]:
    """Gives a hosts file. One of its addresses is a relay, which kills its worker once that has answered a little."""
    with ExitStack() as stack:
        _, sound = stack.enter_context(worker(program, root))
        victim, hidden = stack.enter_context(worker(program, root))
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        answered = 0

        def pump(source: socket.socket, sink: socket.socket, is_answer: bool) -> None:
            nonlocal answered
            with suppress(OSError):
                while data := source.recv(65536):
                    answered += len(data) * is_answer
                    if answered > BYTES_BEFORE_KILL:
                        victim.kill()
                        killed.set()
                        break
                    sink.sendall(data)
            with suppress(OSError):
                sink.shutdown(socket.SHUT_RDWR)

        def relay() -> None:
            with suppress(OSError), listener:
                while True:
                    near = stack.enter_context(listener.accept()[0])
                    far = stack.enter_context(socket.create_connection(("127.0.0.1", int(hidden.split(":")[1]))))
                    for ends in [(near, far, False), (far, near, True)]:
                        threading.Thread(target=pump, args=ends, daemon=True).start()

        hosts = root / "hosts.txt"
        hosts.write_text(f"127.0.0.1:{listener.getsockname()[1]}\n{sound}\n")
        threading.Thread(target=relay, daemon=True).start()
        yield hosts
