"""A rank's records as lines of text, which tests compare with what the program must leave.

    Isend: isend#1 to=1 tag=6 bytes=24
    Wait: sent#1

Requests are numbered by first appearance. The communicator is named unless it is the world.
"""
from support.archive import ROOTS, enum_name

MESSAGE = "tag={r.msg_tag} bytes={r.msg_length}"
FORMATS = {
    "MpiSend": "send to={r.receiver} " + MESSAGE,
    "MpiRecv": "recv from={r.sender} " + MESSAGE,
    "MpiIsend": "isend#{id} to={r.receiver} " + MESSAGE,
    "MpiIsendComplete": "sent#{id}",
    "MpiIrecvRequest": "post#{id}",
    "MpiIrecv": "recv#{id} from={r.sender} " + MESSAGE,
    "MpiRequestCancelled": "cancelled#{id}",
    "MpiCollectiveEnd": "{collective}",
    "NonBlockingCollectiveRequest": "start#{id}",
    "NonBlockingCollectiveComplete": "done#{id} {collective}",
}


def describe_collective(record):
    root = ROOTS.get(record.root, record.root)
    return (enum_name(record.collective_op) + ("" if root is None else f" root={root}")
            + f" {record.size_sent}/{record.size_received}")


def describe(record, numbers):
    if record.request_id is not None:
        numbers.setdefault(record.request_id, len(numbers) + 1)
    text = FORMATS[record.kind].format(
        r=record, id=numbers.get(record.request_id),
        collective=record.collective_op is not None and describe_collective(record))
    if record.communicator and record.communicator.name != "MPI_COMM_WORLD":
        text += f" on={record.communicator.name}"
    return text + (f" lane={record.lane}" if record.lane else "")


def transcript(archive, rank):
    """One line for each call that has message or collective records."""
    numbers, lines = {}, []
    for call in archive.calls(rank):
        parts = [describe(record, numbers) for record in call.records if record.kind in FORMATS]
        if parts:
            lines.append(f"{call.name.removeprefix('MPI_')}: {', '.join(parts)}")
    return lines


def lines_of(text):
    return [line.strip() for line in text.strip().splitlines()]
