"""A bot's status in words, the same in a terminal and on the site."""

from arena.v1.accounts_pb2 import BotStatus
from arena.v1.uploads_pb2 import UPLOAD_STATE_FAILED, UPLOAD_STATE_PASSED, GetUploadResponse


def status_words(status: BotStatus.ValueType) -> str:
    """Such as `waiting for opponents`."""
    return BotStatus.Name(status).removeprefix("BOT_STATUS_").replace("_", " ").lower()


def trial_words(upload: GetUploadResponse) -> str:
    """To follow "Version 3"."""
    words = {UPLOAD_STATE_PASSED: "has passed its trial", UPLOAD_STATE_FAILED: "cannot play"}
    return words.get(upload.state, "has not had its trial")
