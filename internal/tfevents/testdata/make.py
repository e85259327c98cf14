"""Writes scalars.tfevents with TensorBoard's own encoder (last run with 2.20.0)."""

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter


def scalars(values):
    return Summary(value=[Summary.Value(tag=tag, simple_value=v) for tag, v in values.items()])


at = 1_700_000_000.5
with open("scalars.tfevents", "wb") as file:
    for event in [
        Event(wall_time=at, file_version="brain.Event:2"),
        Event(wall_time=at, step=1024, summary=scalars({"rollout/success_rate": 0.25, "train/value_loss": -3.1})),
        Event(wall_time=at + 1, step=1 << 40, summary=scalars({"long/" * 40: 0})),
        Event(wall_time=at + 2, step=1025, session_log=SessionLog(status=SessionLog.START)),
    ]:
        RecordWriter(file).write(event.SerializeToString())
