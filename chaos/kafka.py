"""librdkafka's own test cluster: brokers on loopback that speak the wire protocol.

It keeps the last 5 MB of each partition, in this process's memory.
"""

import ctypes
from importlib.metadata import files
from pathlib import Path
from typing import Self

_PRODUCE = 0  # the protocol's number for that request
_ALL_BROKERS = -1


class Brokers:
    """It uses the C interface, rdkafka_mock.h, since only that can take a broker down."""

    def __init__(self, count: int = 3) -> None:
        import confluent_kafka  # noqa: F401 (it loads the libraries that librdkafka needs)

        found = files("confluent-kafka") or ()
        (library,) = (each for each in found if each.match("*libs/librdkafka*"))
        self._c = c = ctypes.CDLL(str(Path(library.locate())))
        for maker in (c.rd_kafka_conf_new, c.rd_kafka_new, c.rd_kafka_mock_cluster_new):
            maker.restype = ctypes.c_void_p
        c.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
        conf = ctypes.c_void_p(c.rd_kafka_conf_new())
        error, size = ctypes.create_string_buffer(256), ctypes.c_size_t(256)
        c.rd_kafka_conf_set(conf, b"log_level", b"0", error, size)
        self._owner = ctypes.c_void_p(c.rd_kafka_new(0, conf, error, size))
        self._cluster = ctypes.c_void_p(c.rd_kafka_mock_cluster_new(self._owner, count))
        c.rd_kafka_mock_group_initial_rebalance_delay_ms(self._cluster, 0)
        self.address: str = c.rd_kafka_mock_cluster_bootstraps(self._cluster).decode()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._c.rd_kafka_mock_cluster_destroy(self._cluster)
        self._c.rd_kafka_destroy(self._owner)

    def create(self, topic: str, partitions: int) -> None:
        self._c.rd_kafka_mock_topic_create(self._cluster, topic.encode(), partitions, 1)

    def cut_off(self) -> None:
        self._c.rd_kafka_mock_broker_set_down(self._cluster, _ALL_BROKERS)

    def restore(self) -> None:
        self._c.rd_kafka_mock_broker_set_up(self._cluster, _ALL_BROKERS)

    def refuse_next_writes(self, *errors: int) -> None:
        codes = (ctypes.c_int * len(errors))(*errors)
        self._c.rd_kafka_mock_push_request_errors_array(
            self._cluster, _PRODUCE, ctypes.c_size_t(len(errors)), codes
        )
