"""What ssh is to a real cluster. The command gets the caller's standard streams and nothing else of
it, so a variable reaches another host only if the launcher takes it there.

    shell.py --serve HOST                    in the cluster's folder
    shell.py FOLDER [-OPTION]... HOST WORD...
"""
import os
import socket
import sys


def serve(host):
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    listener.bind(f"{host}.socket")
    listener.listen()
    print("up", flush=True)
    if os.fork():
        while True:  # as the host's first process
            os.wait()
    while True:
        caller, _ = listener.accept()
        if os.fork() == 0:
            if os.fork() == 0:
                answer(caller)
            os._exit(0)
        os.wait()
        caller.close()


def answer(caller):
    import signal
    command, streams, _, _ = socket.recv_fds(caller, 1 << 17, 3)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    environment = {name: os.environ[name] for name in ("PATH", "TMPDIR")}
    child = os.posix_spawn("/bin/sh", ["sh", "-c", command], {**environment, "HOME": os.getcwd()},
                           setsid=True, setsigdef=[signal.SIGPIPE, signal.SIGXFSZ])
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    caller.send(bytes([status if status >= 0 else 128 - status]))


def call(folder, *words):
    while words[0].startswith("-"):
        words = words[1:]
    os.chdir(folder)  # the whole path may be too long for a socket's address
    server = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    server.connect(f"{words[0]}.socket")
    socket.send_fds(server, [os.fsencode(" ".join(words[1:]))], [0, 1, 2])
    return (server.recv(1) or b"\xff")[0]


if __name__ == "__main__":
    sys.exit(serve(sys.argv[2]) if sys.argv[1] == "--serve" else call(*sys.argv[1:]))
