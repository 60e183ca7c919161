import logging
from threading import Thread

from mmee.io.log_filter import suppress_logs


def test_only_records_of_the_calling_thread_inside_the_block_are_dropped(caplog):
    logger = logging.getLogger("example.library")
    with suppress_logs(logger.name):
        logger.error("inside the block")
        thread = Thread(target=logger.error, args=["another thread"])
        thread.start()
        thread.join()
    logger.error("after the block")
    assert caplog.messages == ["another thread", "after the block"]
    assert logger.level == logging.NOTSET
