import time

from tokenry.contract.models import ModelEntry


def test_another_process_sees_each_change_unasked(open_registry):
    writer, reader = open_registry(), open_registry()

    def comes_to_see(window):
        deadline = time.monotonic() + 10
        while reader.models.resolve("ours").window.context_window != window:
            assert time.monotonic() < deadline
            time.sleep(0.02)

    comes_to_see(None)
    for window in (100, 200):
        writer.models.put("ours", ModelEntry(context_window=window))
        comes_to_see(window)
    writer.models.delete("ours")
    comes_to_see(None)
