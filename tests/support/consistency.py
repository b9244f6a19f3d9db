"""What holds for every whole trace, worked out here without the analyzer."""
import collections

POSTS = {"MpiIsend", "MpiIrecvRequest", "NonBlockingCollectiveRequest"}
ENDS = {"MpiIsendComplete", "MpiIrecv", "MpiRequestCancelled", "NonBlockingCollectiveComplete"}


def pair_requests(records):
    """Maps the id() of each record that posts a request to the record that ends it."""
    pending, ends = {}, {}
    for record in records:
        if record.kind in POSTS:
            assert record.request_id not in pending, f"a live request id is used again: {record}"
            pending[record.request_id] = record
        elif record.kind in ENDS:
            assert record.request_id in pending, f"the end of an unknown request: {record}"
            ends[id(pending.pop(record.request_id))] = record
    assert not pending, "requests never end"
    return ends


def check_consistent(archive):
    """Every request ends once, every message arrives whole and after it was sent, and all members
    of a communicator make the same collectives. Returns the number of messages."""
    sends, receives = collections.defaultdict(list), collections.defaultdict(list)
    collectives = collections.defaultdict(lambda: collections.defaultdict(list))
    for rank in range(archive.ranks):
        records = sorted((record for call in archive.calls(rank) for record in call.records),
                         key=lambda record: record.time_s)
        ends = pair_requests(records)
        for record in records:
            end = ends.get(id(record), record)
            if record.kind in ("MpiSend", "MpiIsend") and end.kind != "MpiRequestCancelled":
                comm = record.communicator
                peer = comm.sides(rank)[1][record.receiver]
                sends[comm, rank, peer, record.msg_tag, record.lane].append(record)
            elif record.kind in ENDS:
                continue
            elif end.kind in ("MpiRecv", "MpiIrecv"):
                peer = end.communicator.sides(rank)[1][end.sender]
                receives[end.communicator, peer, rank, end.msg_tag, end.lane].append(end)
            elif end.kind in ("MpiCollectiveEnd", "NonBlockingCollectiveComplete"):
                collectives[end.communicator][rank].append((end.collective_op, end.lane))

    def sizes(channels):
        return {key: [record.msg_length for record in records] for key, records in channels.items()}

    assert sizes(sends) == sizes(receives)
    for channel, records in sends.items():
        for send, receive in zip(records, receives[channel]):
            assert send.time_s <= receive.time_s, f"received before it was sent: {channel}"
    for comm, by_rank in collectives.items():
        members = comm.members + (comm.remote or ())
        assert all(by_rank[rank] == by_rank[members[0]] for rank in members), comm
    for call in archive.calls():
        kinds = [record.kind for record in call.records if record.kind.startswith("MpiCollective")]
        assert kinds in ([], ["MpiCollectiveBegin", "MpiCollectiveEnd"]), call.name
    return sum(map(len, sends.values()))
