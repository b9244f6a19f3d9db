"""The first process of a test cluster: makes the hosts, and is the switch between them.

    network.py FOLDER [FILE_SYSTEM]

It runs in namespaces of its own, and all ends with it when its standard input closes. Not every
kernel has netem, so the delay is made here: each frame is read from a host's veth, held, and
written to another's."""
import collections
import os
import pathlib
import select
import socket
import subprocess
import sys
import time
import uuid

HOSTS = ["ada", "bea", "cyd"]
DELAY_S = 0.002  # each way
CLOCK_OFFSETS_S = [0, 100_000, 7]
SOL_PACKET, PACKET_VNET_HDR, VNET_HEADER_BYTES, ALL_PROTOCOLS = 263, 15, 10, 3
CLOCK_SOURCE = "/sys/devices/system/clocksource/clocksource0/current_clocksource"

# Waits for its veth. The new /sys lists that, where the old one lists the switch's.
BOOT = f"""
echo born; read cabled
hostname $HOST
ip link set lo up; ip address add $ADDRESS/24 dev eth0; ip link set eth0 up
mount -t sysfs sysfs /sys
mount -t tmpfs tmpfs /dev/shm
mount -t tmpfs tmpfs local; mkdir local/tmp
mount --bind $HOST.boot_id /proc/sys/kernel/random/boot_id
[ $HOST = {HOSTS[0]} ] || [ ! -e {CLOCK_SOURCE} ] || mount --bind clock_source {CLOCK_SOURCE}
for kind in ${{FILE_SYSTEM:+nfs lustre}}; do "$FILE_SYSTEM" $kind "$PWD/server" $kind; done
exec "$@"
"""


def address_of(number):
    return f"192.0.2.{number + 1}"  # reserved for examples, and there is no route out anyway


def start_host(number, file_system):
    name = HOSTS[number]
    pathlib.Path(f"{name}.boot_id").write_text(f"{uuid.uuid4()}\n")
    offset = str(CLOCK_OFFSETS_S[number])
    host = subprocess.Popen(
        ["unshare", "--net", "--uts", "--ipc", "--time", "--monotonic", offset, "--boottime",
         offset, "--pid", "--fork", "--mount-proc", "sh", "-ec", BOOT, "sh", sys.executable, "-BS",
         pathlib.Path(__file__).with_name("shell.py"), "--serve", name],
        env={"PATH": os.environ["PATH"], "HOST": name, "ADDRESS": address_of(number),
             "FILE_SYSTEM": file_system, "TMPDIR": os.path.abspath("local/tmp")},
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    assert host.stdout.readline() == b"born\n"
    subprocess.run(["ip", "link", "add", name, "up", "type", "veth", "peer", "name", "eth0",
                    "address", f"02:00:00:00:00:0{number}", "netns", str(host.pid)], check=True)
    host.stdin.write(b"\n")
    return host


def open_port(name):
    port = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    # That header carries what veth leaves undone: checksums, and the cutting of large segments.
    port.setsockopt(SOL_PACKET, PACKET_VNET_HDR, 1)
    port.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
    port.bind((name, ALL_PROTOCOLS))
    return port


def forward(ports):
    held = collections.deque()
    while True:
        wait_s = max(held[0][0] - time.monotonic(), 0) if held else None
        for port in select.select([sys.stdin, *ports], [], [], wait_s)[0]:
            if port is sys.stdin:
                return
            frame, (_, _, direction, *_) = port.recvfrom(1 << 17)
            if direction != socket.PACKET_OUTGOING:
                held.append((time.monotonic() + DELAY_S, port, frame))
        while held and held[0][0] <= time.monotonic():
            _, source, frame = held.popleft()
            to = frame[VNET_HEADER_BYTES:VNET_HEADER_BYTES + 6]
            for number, port in enumerate(ports):
                if port is not source and (to[0] & 1 or to[5] == number):
                    port.send(frame)


def main(folder, file_system=""):
    os.chdir(folder)
    for name in "local", "server", "nfs", "lustre":
        os.mkdir(name)
    pathlib.Path("clock_source").write_text("hpet\n")
    pathlib.Path("hosts").write_text("127.0.0.1 localhost\n" + "".join(
        f"{address_of(number)} {name}\n" for number, name in enumerate(HOSTS)))
    subprocess.run(["mount", "--bind", "hosts", "/etc/hosts"], check=True)
    hosts = [start_host(number, file_system) for number in range(len(HOSTS))]
    ports = [open_port(name) for name in HOSTS]
    for host in hosts:
        assert host.stdout.readline() == b"up\n"
    print("up", flush=True)
    forward(ports)


if __name__ == "__main__":
    main(*sys.argv[1:])
