"""Between a picture's file, which the store keeps, and its place in a message."""

from app.conversations.store import ConversationStore
from app.conversations.tree import AttachedPicture
from engine_ext import ImageData, open_image

_TRIAL_PIXELS = 64


def keep_picture(
    store: ConversationStore, conversation_id: str, picture: ImageData, max_tokens: int
) -> AttachedPicture:
    """Slow. Raises `ImageError` for a file that is broken, which is then not kept."""
    picture.decode(_TRIAL_PIXELS)
    store.add_picture(conversation_id, picture.digest, picture.data)
    return AttachedPicture(picture.name, picture.digest, picture.width, picture.height, max_tokens)


def load_picture(
    store: ConversationStore, conversation_id: str, attached: AttachedPicture
) -> ImageData:
    """Slow."""
    return open_image(store.picture_file(conversation_id, attached.digest), attached.name)
