"""MIME, by the standard library's parser, which is the one that cloud-init uses."""

import base64
import email
import gzip
from email.mime.multipart import MIMEMultipart
from email.mime.nonmultipart import MIMENonMultipart


def split_mime(data):
    content = base64.b64decode(data)
    message = email.message_from_bytes(gzip.decompress(content) if content[:2] == b"\x1f\x8b" else content)
    if not message.is_multipart() or message.defects:
        return None
    leaves = [part for part in message.walk() if not part.is_multipart()]
    return [{"type": p.get_content_type(), "body": p.get_payload(decode=True).decode(errors="replace")} for p in leaves]


def join_mime(parts):
    message = MIMEMultipart()
    for part in parts:
        leaf = MIMENonMultipart(*part["type"].split("/"))
        leaf.set_payload(part["body"], None if part["body"].isascii() else "utf-8")
        message.attach(leaf)
    return message.as_string()


OPERATIONS = {f.__name__: f for f in (split_mime, join_mime)}
